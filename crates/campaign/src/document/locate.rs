//! Finds a key in YAML text. The parser keeps no positions in its values, but it does put one on an error. So this
//! reads the text again, and fails on purpose at the key.

use std::{cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, Visitor};

use super::dotted::ancestors;

/// The byte at which the dotted `key` is written, or else its nearest ancestor that is.
pub fn locate(text: &str, key: &str) -> Option<usize> {
    ancestors(key).find_map(|key| {
        let found = &Cell::new(false);
        let error = Seek { key, found }.deserialize(serde_yaml::Deserializer::from_str(text)).err()?;
        error.location().filter(|_| found.get()).map(|location| location.index())
    })
}

/// Looks below a value for what is left of a key.
#[derive(Clone, Copy)]
struct Seek<'a> {
    key: &'a str,
    /// Tells the error that was made on purpose from any other.
    found: &'a Cell<bool>,
}

impl<'a> Seek<'a> {
    /// A sweep's keys have dots of their own, so this matches text rather than steps.
    fn below(self, step: &str) -> Option<Seek<'a>> {
        Some(Self { key: self.key.strip_prefix(step)?.strip_prefix('.')?, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map or a list")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for index in (0_usize..).map(|index| index.to_string()) {
            let item = match self.below(&index) {
                _ if self.key == index => {
                    let item = items.next_element_seed(TextUnless(|_: &str| true));
                    self.found.set(item.is_err());
                    item?.map(drop)
                }
                Some(below) => items.next_element_seed(below)?,
                None => items.next_element::<IgnoredAny>()?.map(drop),
            };
            if item.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut pairs: A) -> Result<(), A::Error> {
        let is_sought = |key: &str| {
            self.found.set(key == self.key);
            self.found.get()
        };
        while let Some(key) = pairs.next_key_seed(TextUnless(is_sought))? {
            match self.below(&key) {
                Some(below) => pairs.next_value_seed(below)?,
                None => drop(pairs.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

/// Reads a single value as text. It fails, and so gives the value's position, if the function says so.
pub struct TextUnless<F>(pub F);

impl<'de, F: FnOnce(&str) -> bool> DeserializeSeed<'de> for TextUnless<F> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<F: FnOnce(&str) -> bool> Visitor<'_> for TextUnless<F> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a single value")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<String, E> {
        if (self.0)(text) { Err(E::custom("it is here")) } else { Ok(text.to_owned()) }
    }
}
