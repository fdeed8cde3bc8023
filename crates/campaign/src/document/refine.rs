//! A second reading of the text, which mends two things that the YAML library gets wrong for scenarios.
//!
//! - It forgets how a number was spelt, so the node `1.10` would become the node `1.1`. Such a number is kept as text,
//!   which every numeric setting also takes.
//! - It applies a map's merge key before those of the maps that it merges in, and so loses some of theirs.

use std::fmt;

use faultgap_settings::{Value, inline};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, Visitor};

/// The value that the first reading made of the same text.
pub struct Refine<'a>(pub &'a mut Value);

impl<'de> DeserializeSeed<'de> for Refine<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.0 {
            Value::Sequence(_) | Value::Mapping(_) => deserializer.deserialize_any(self),
            Value::Number(_) => String::deserialize(deserializer).map(|spelling| {
                if spelling != inline(self.0) {
                    *self.0 = spelling.into();
                }
            }),
            _ => IgnoredAny::deserialize(deserializer).map(drop),
        }
    }
}

impl<'de> Visitor<'de> for Refine<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map or a list")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut text: A) -> Result<(), A::Error> {
        let mut items = self.0.as_sequence_mut().into_iter().flatten();
        items.try_for_each(|item| text.next_element_seed(Refine(item)).map(drop))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut text: A) -> Result<(), A::Error> {
        let Value::Mapping(pairs) = self.0 else { return Ok(()) };
        for (mut key, mut value) in std::mem::take(pairs) {
            text.next_entry_seed(Refine(&mut key), Refine(&mut value))?;
            pairs.insert(key, value);
        }
        if pairs.contains_key("<<") { self.0.apply_merge().map_err(de::Error::custom) } else { Ok(()) }
    }
}
