//! From a tree of values to typed settings.

use schemars::JsonSchema;
use serde::{
    Deserialize, Serialize,
    de::{
        self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Visitor,
        value::StrDeserializer,
    },
};

use crate::{
    Mapping, Problem, ProblemKind, Value, Within, inline, nearest, parse_number, units::parse_whole,
};

/// Reads a `T` by the crate's conventions.
pub fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    T::deserialize(Reader(value))
}

#[derive(Clone, Copy)]
struct Reader<'a>(&'a Value);

impl Reader<'_> {
    fn expected(self, what: &str) -> Problem {
        let found = match self.0 {
            Value::Null => "nothing".to_owned(),
            Value::Sequence(_) => "a list".to_owned(),
            Value::Mapping(_) => "a map".to_owned(),
            scalar => format!("`{}`", inline(scalar)),
        };
        Problem::new(format!("expected {what}, found {found}"))
    }

    fn number(self, what: &str) -> Result<f64, Problem> {
        match self.0 {
            Value::Number(number) => number.as_f64().filter(|number| number.is_finite()),
            Value::String(text) => parse_number(text).or_else(|| Some(parse_whole(text)? as f64)),
            _ => None,
        }
        .ok_or_else(|| match self.0.as_str() {
            Some(text) if text.contains(',') => {
                self.expected(what).hint("write decimals with a point, and thousands as 1_000")
            }
            _ => self.expected(what),
        })
    }

    fn integer<T: TryFrom<i128> + Into<i128>>(self, least: T, most: T) -> Result<T, Problem> {
        let exact = match self.0 {
            Value::Number(n) => n.as_i64().map(i128::from).or(n.as_u64().map(i128::from)),
            Value::String(text) => parse_whole(text),
            _ => None,
        };
        let whole = match exact {
            Some(whole) => whole,
            None => match self.number("a whole number")? {
                number if number.fract() == 0.0 => number as i128,
                _ => return Err(self.expected("a whole number")),
            },
        };
        T::try_from(whole)
            .map_err(|_| self.expected(&format!("a whole number from {} to {}", least.into(), most.into())))
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            visitor.$visit(self.integer(<$type>::MIN, <$type>::MAX)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Number(n) if n.is_u64() => self.deserialize_u64(visitor),
            Value::Number(n) if n.is_i64() => self.deserialize_i64(visitor),
            Value::Number(_) => self.deserialize_f64(visitor),
            Value::String(text) => visitor.visit_str(text),
            Value::Sequence(_) => self.deserialize_seq(visitor),
            Value::Mapping(_) => self.deserialize_map(visitor),
            Value::Tagged(tagged) => {
                Err(Problem::new(format!("the tag `{}` means nothing here", tagged.tag))
                    .hint("write a choice as {kind: NAME}, and quote text that starts with `!`"))
            }
        }
    }

    integers!(
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_i32 visit_i32 i32, deserialize_i64 visit_i64 i64
    );

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_f64(self.number("a number")?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match inline(self.0).to_lowercase().as_str() {
            "true" | "yes" | "on" => visitor.visit_bool(true),
            "false" | "no" | "off" => visitor.visit_bool(false),
            _ => Err(self.expected("true or false")),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.0 {
            Value::String(text) => visitor.visit_str(text),
            Value::Bool(_) | Value::Number(_) => visitor.visit_string(inline(self.0)),
            _ => Err(self.expected("a single value")),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.0 {
            Value::Sequence(items) => visitor.visit_seq(Items(items.iter().enumerate())),
            Value::Null => visitor.visit_seq(Items([].iter().enumerate())),
            _ => Err(self.expected("a list").hint("write it in brackets, as [a, b]")),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Problem> {
        match self.0 {
            Value::Sequence(items) if items.len() != length => {
                Err(Problem::new(format!("expected a list of {length} items, found {}", items.len())))
            }
            _ => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let empty = Mapping::new();
        let mapping = match self.0 {
            Value::Mapping(mapping) => mapping,
            Value::Null => &empty,
            _ => {
                return Err(self
                    .expected("a map of keys")
                    .hint("write {key: value}, with a space after the colon"));
            }
        };
        visitor.visit_map(Pairs { pairs: mapping.iter(), current: (&Value::Null, &Value::Null) })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let short_form = match self.0 {
            Value::Sequence(_) => Some("_list"),
            Value::Mapping(mapping) => (!mapping.contains_key("kind")).then_some("_map"),
            Value::String(text) if text.starts_with(char::is_alphabetic) => {
                (!variants.contains(&text.as_str())).then_some("_name")
            }
            _ => Some("_scalar"),
        };
        if let Some(kind) = short_form.filter(|form| variants.contains(form)) {
            return visitor.visit_enum(Choice { kind, options: self.0 });
        }
        let (kind, options) = split_choice(self.0)?;
        if kind.starts_with('_') || !variants.contains(&kind.as_str()) {
            return Err(unknown_kind(self.0, "name", &kind, variants));
        }
        visitor.visit_enum(Choice { kind: &kind, options: &options })
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i128 u128 f32 char bytes byte_buf unit unit_struct tuple_struct ignored_any
    }
}

struct Items<'a>(std::iter::Enumerate<std::slice::Iter<'a, Value>>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Problem;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Problem> {
        self.0.next().map(|(index, item)| seed.deserialize(Reader(item)).within(index)).transpose()
    }
}

struct Pairs<'a> {
    pairs: serde_yaml::mapping::Iter<'a>,
    current: (&'a Value, &'a Value),
}

impl<'de> de::MapAccess<'de> for Pairs<'_> {
    type Error = Problem;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Problem> {
        let Some(pair) = self.pairs.next() else { return Ok(None) };
        self.current = pair;
        let key = seed.deserialize(Reader(pair.0)).map_err(|problem| {
            let key = inline(pair.0);
            // Inside braces, `loss: 0,05` is the pair `loss: 0` and then a key `05`.
            let split_number = pair.1.is_null() && key.starts_with(|c: char| c.is_ascii_digit());
            if split_number {
                problem.hint("write decimals with a point: a comma ends the value")
            } else {
                problem
            }
            .within(key)
        });
        key.map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Problem> {
        seed.deserialize(Reader(self.current.1)).map_err(|problem| problem.within(inline(self.current.0)))
    }
}

struct Choice<'a> {
    kind: &'a str,
    options: &'a Value,
}

impl<'de, 'a> de::EnumAccess<'de> for Choice<'a> {
    type Error = Problem;
    type Variant = Reader<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Reader<'a>), Problem> {
        let kind: StrDeserializer<'_, Problem> = self.kind.into_deserializer();
        Ok((seed.deserialize(kind)?, Reader(self.options)))
    }
}

impl<'de> de::VariantAccess<'de> for Reader<'_> {
    type Error = Problem;

    fn unit_variant(self) -> Result<(), Problem> {
        read::<NoOptions>(self.0).map(drop)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Problem> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_map(visitor)
    }
}

/// The options of a choice that has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoOptions {}

/// The kind of a choice, and a map of its options.
pub fn split_choice(choice: &Value) -> Result<(String, Value), Problem> {
    let hint = "write a name, or {kind: NAME, option: value}";
    match choice {
        Value::Mapping(pairs) => {
            let mut options = pairs.clone();
            let kind = options.shift_remove("kind").ok_or_else(|| {
                let slip = pairs.keys().map(inline).find(|key| nearest(key, ["kind"]).is_some());
                match slip {
                    Some(key) => Problem::unknown("key", &key, ["kind"]).within(key),
                    None => Problem::new("`kind` is missing").hint(hint).of_kind(ProblemKind::Missing),
                }
            })?;
            Ok((read(&kind).map_err(|problem| problem.within("kind"))?, Value::Mapping(options)))
        }
        Value::Null => Err(Problem::new("no value is given").hint(hint)),
        Value::Sequence(_) => Err(Problem::new("expected one choice, found a list")
            .hint("to try several values, list them under `sweep`")),
        name => Ok((read(name)?, Value::Mapping(Mapping::new()))),
    }
}

pub(crate) fn unknown_kind<S: AsRef<str>>(
    choice: &Value,
    what: &str,
    kind: &str,
    known: impl IntoIterator<Item = S>,
) -> Problem {
    let problem = Problem::unknown(what, kind, known);
    if choice.is_mapping() { problem.within("kind") } else { problem }
}
