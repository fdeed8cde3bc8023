//! Finds a key in YAML text. The parser keeps no positions in its values, but it does put one on an error. So this
//! reads the text again, and fails on purpose at the key.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, Visitor};

const FOUND: &str = "the key is here";

/// The byte at which the dotted `key` is written, or else its nearest ancestor that is.
pub fn locate(text: &str, key: &str) -> Option<usize> {
    super::ancestors(key).find_map(|key| find(text, Seek { key, repeat: false }))
}

/// The byte at which `key` is written for the second time.
pub fn locate_repeat(text: &str, key: &str) -> Option<usize> {
    find(text, Seek { key, repeat: true })
}

fn find(text: &str, seek: Seek) -> Option<usize> {
    let error = seek.deserialize(serde_yaml::Deserializer::from_str(text)).err()?;
    error.location().filter(|_| error.to_string().contains(FOUND)).map(|location| location.index())
}

/// Looks below a value for what is left of a key.
#[derive(Clone, Copy)]
struct Seek<'a> {
    key: &'a str,
    repeat: bool,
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
                _ if self.key == index => items.next_element_seed(Trap(None))?.map(drop),
                Some(below) => items.next_element_seed(below)?,
                None => items.next_element::<IgnoredAny>()?.map(drop),
            };
            if item.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut pairs: A) -> Result<(), A::Error> {
        while let Some(key) = pairs.next_key_seed(Trap(Some((self.key, self.repeat))))? {
            self.repeat &= key != self.key;
            match self.below(&key) {
                Some(below) => pairs.next_value_seed(below)?,
                None => drop(pairs.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

/// Fails at any value, or at a key with this text unless told to let it pass.
struct Trap<'a>(Option<(&'a str, bool)>);

impl<'de> DeserializeSeed<'de> for Trap<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Trap<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(FOUND)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<String, E> {
        if self.0.is_none_or(|(key, pass)| key == text && !pass) {
            Err(E::custom(FOUND))
        } else {
            Ok(text.to_owned())
        }
    }
}
