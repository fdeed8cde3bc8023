//! YAML text to a tree of values, within limits.

use std::{cell::Cell, fmt};

use faultgap_settings::{Problem, Value};
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::refine::Refine;

const DEEPEST: usize = 100;
/// Roughly the bytes of the tree that aliases may add to what the text itself spells out.
const MOST_ALIASED: usize = 32 << 20;
const BYTES_PER_VALUE: usize = size_of::<Value>();

/// On failure, also gives the byte at which it lies.
pub fn parse(text: &str) -> Result<Value, (Problem, Option<usize>)> {
    // The YAML scanner takes quadratic time over open brackets, before its own limit on depth applies.
    let mut depth = 0_usize;
    let too_deep = text.bytes().position(|byte| {
        depth =
            (depth + usize::from(b"[{".contains(&byte))).saturating_sub(usize::from(b"]}".contains(&byte)));
        depth > DEEPEST
    });
    if too_deep.is_some() {
        return Err((Problem::new(format!("brackets are nested past the limit of {DEEPEST}")), too_deep));
    }
    let explain = |error| explain(text, &error);
    if text.contains('*') {
        let room = Cell::new(MOST_ALIASED + text.len() * BYTES_PER_VALUE / 2);
        Weigh(&room).deserialize(serde_yaml::Deserializer::from_str(text)).map_err(explain)?;
    }
    let mut tree: Value = serde_yaml::from_str(text).map_err(explain)?;
    Refine(&mut tree).deserialize(serde_yaml::Deserializer::from_str(text)).map_err(explain)?;
    Ok(tree)
}

fn explain(text: &str, error: &serde_yaml::Error) -> (Problem, Option<usize>) {
    let (message, index) = (error.to_string(), error.location().map(|location| location.index()));
    if let Some((parent, key)) = message.split_once("duplicate entry with key \"") {
        let key = format!(
            "{}{}",
            parent.replace(": ", ".").replace('[', ".").replace(']', ""),
            key.split('"').next().unwrap_or_default()
        );
        let problem = Problem::at(&key, "duplicate key").hint("keep one of the two");
        return (problem, super::locate::locate_repeat(text, &key).or(index));
    }
    let line =
        error.location().and_then(|location| text.lines().nth(location.line() - 1)).unwrap_or_default();
    let indented_by_tab = line[..line.len() - line.trim_start().len()].contains('\t');
    let problem = Problem::new(format!("invalid YAML: {message}"));
    (
        if indented_by_tab {
            Problem::new("a tab indents this line").hint("YAML is indented with spaces")
        } else {
            problem
        },
        index,
    )
}

/// Walks a document as if building it, and fails once that would take more than the room left.
#[derive(Clone, Copy)]
struct Weigh<'a>(&'a Cell<usize>);

impl Weigh<'_> {
    fn take<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        let left = self.0.get().checked_sub(BYTES_PER_VALUE + bytes);
        left.map(|left| self.0.set(left)).ok_or_else(|| E::custom("aliases expand past the limit"))
    }
}

impl<'de> DeserializeSeed<'de> for Weigh<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($($type:ty)?)),*) => {$(
        fn $method<E: de::Error>(self $(, _: $type)?) -> Result<(), E> {
            self.take(0)
        }
    )*};
}

impl<'de> Visitor<'de> for Weigh<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value without a tag")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_unit(), visit_none());

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.take(text.len())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        self.take(0)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut pairs: A) -> Result<(), A::Error> {
        while pairs.next_entry_seed(self, self)?.is_some() {}
        self.take(0)
    }
}
