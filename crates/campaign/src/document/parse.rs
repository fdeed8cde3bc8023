//! YAML text to a tree of values, within limits.

use std::{collections::HashSet, fmt};

use faultgap_settings::{Problem, Value};
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::{locate::TextUnless, refine::Refine};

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
    let inspect = || {
        let mut inspector = Inspector { room: MOST_ALIASED + text.len() * BYTES_PER_VALUE / 2, repeat: None };
        inspector.deserialize(serde_yaml::Deserializer::from_str(text)).map_err(|error| {
            let (problem, index) = explain(error);
            (inspector.repeat.take().unwrap_or(problem), index)
        })
    };
    if text.contains('*') {
        inspect()?;
    }
    let mut tree: Value = serde_yaml::from_str(text).or_else(|error| inspect().and(Err(explain(error))))?;
    Refine(&mut tree).deserialize(serde_yaml::Deserializer::from_str(text)).map_err(explain)?;
    Ok(tree)
}

fn explain(text: &str, error: &serde_yaml::Error) -> (Problem, Option<usize>) {
    let line =
        error.location().and_then(|location| text.lines().nth(location.line() - 1)).unwrap_or_default();
    let indented_by_tab = line[..line.len() - line.trim_start().len()].contains('\t');
    let problem = match indented_by_tab {
        true => Problem::new("a tab indents this line").hint("YAML is indented with spaces"),
        false => Problem::new(format!("invalid YAML: {error}")),
    };
    (problem, error.location().map(|location| location.index()))
}

/// Walks a document without building it. It fails where aliases would make it too large, and at a repeated key, of
/// which the YAML library gives only the map's position.
struct Inspector {
    /// In bytes.
    room: usize,
    repeat: Option<Problem>,
}

impl Inspector {
    fn take<E: de::Error>(&mut self, bytes: usize) -> Result<(), E> {
        let left = self.room.checked_sub(BYTES_PER_VALUE + bytes);
        left.map(|left| self.room = left).ok_or_else(|| E::custom("aliases expand past the limit"))
    }

    /// Adds `step` to the path of a repeated key that was found below it.
    fn leave(&mut self, step: impl fmt::Display) {
        self.repeat = self.repeat.take().map(|problem| problem.within(step));
    }
}

impl<'de> DeserializeSeed<'de> for &mut Inspector {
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

impl<'de> Visitor<'de> for &mut Inspector {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value without a tag")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_unit(), visit_none());

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.take(text.len())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let mut index = 0;
        while items.next_element_seed(&mut *self).inspect_err(|_| self.leave(index))?.is_some() {
            index += 1;
        }
        self.take(0)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut pairs: A) -> Result<(), A::Error> {
        let mut seen = HashSet::new();
        while let Some(key) = pairs.next_key_seed(TextUnless(|key: &str| {
            self.repeat =
                seen.contains(key).then(|| Problem::at(key, "duplicate key").hint("keep one of the two"));
            self.repeat.is_some()
        }))? {
            self.take(key.len())?;
            pairs.next_value_seed(&mut *self).inspect_err(|_| self.leave(&key))?;
            seen.insert(key);
        }
        self.take(0)
    }
}
