//! Declarations are static data, so that a trial copies none. Those that are read at run time are leaked, once each.

use std::{collections::BTreeSet, sync::Mutex};

use serde::{Deserialize, Deserializer};

/// The static copy of `text`.
pub fn intern(text: &str) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    keep_once(&TEXTS, text, || text.to_owned().leak())
}

/// The static copy of a list of `texts`.
pub fn intern_all(texts: &[String]) -> &'static [&'static str] {
    static LISTS: Mutex<BTreeSet<&[&str]>> = Mutex::new(BTreeSet::new());
    let list = Vec::from_iter(texts.iter().map(|text| intern(text)));
    keep_once(&LISTS, &list[..], || list.clone().leak())
}

pub(crate) fn keep_once<T: Ord + ?Sized>(
    kept: &Mutex<BTreeSet<&'static T>>,
    value: &T,
    leak: impl FnOnce() -> &'static T,
) -> &'static T {
    let mut kept = kept.lock().expect("interning does not panic");
    kept.get(value).copied().unwrap_or_else(|| {
        let copy = leak();
        kept.insert(copy);
        copy
    })
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<&'static str, D::Error> {
    String::deserialize(deserializer).map(|text| intern(&text))
}
