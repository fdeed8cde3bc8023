//! From typed settings back to what a user would write.

use serde::Serialize;
use serde_content::{Data, Serializer, Value as Content};

use crate::{Bandwidth, Duration, Mapping, Probability, Value, parse_number, units::parse_whole};

/// The value that [`read`](crate::read) turns back into `settings`. Absent options are left out, and nulls stay.
pub fn write<T: Serialize>(settings: &T) -> Value {
    // A YAML value cannot tell `None` from a null, so this goes by way of serde's own data model.
    from_content(Serializer::new().human_readable().serialize(settings).expect("settings are plain data"))
}

fn from_content(content: Content) -> Value {
    match content {
        Content::Seq(items) | Content::Tuple(items) => items.into_iter().map(from_content).collect(),
        Content::Map(pairs) => {
            without_absent(pairs.into_iter().map(|(key, value)| (from_content(key), value)))
        }
        Content::Option(Some(given)) => from_content(*given),
        Content::Struct(structure) => from_data(structure.data),
        Content::Enum(choice) => match from_data(choice.data) {
            short_form if choice.variant.starts_with('_') => short_form,
            Value::Null => choice.variant.into(),
            Value::Mapping(options) => join_choice(&choice.variant, options),
            other => other,
        },
        scalar => serde_yaml::to_value(scalar).expect("settings are plain data"),
    }
}

fn from_data(data: Data) -> Value {
    match data {
        Data::Unit => Value::Null,
        Data::NewType { value } => from_content(value),
        Data::Tuple { values } => from_content(Content::Seq(values)),
        Data::Struct { fields } => {
            without_absent(fields.into_iter().map(|(name, value)| (name.into(), value)))
        }
    }
}

fn without_absent<'a>(pairs: impl Iterator<Item = (Value, Content<'a>)>) -> Value {
    let given = pairs.filter(|(_, value)| !matches!(value, Content::Option(None)));
    Value::Mapping(given.map(|(key, value)| (key, from_content(value))).collect())
}

pub(crate) fn join_choice(kind: &str, options: Mapping) -> Value {
    if options.is_empty() {
        return kind.into();
    }
    Value::Mapping([("kind".into(), kind.into())].into_iter().chain(options).collect())
}

/// A value on one line, for labels and messages. Text is not quoted, so this is not for parsing.
pub fn inline(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => "null".to_owned(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) => match number.as_f64() {
            Some(float) if number.is_f64() => float.to_string(),
            _ => number.to_string(),
        },
        Value::String(text) => text.clone(),
        Value::Sequence(items) => format!("[{}]", join(items.iter().map(inline).collect())),
        Value::Mapping(pairs) => {
            format!(
                "{{{}}}",
                join(pairs.iter().map(|(k, v)| format!("{}: {}", inline(k), inline(v))).collect())
            )
        }
        Value::Tagged(tagged) => format!("{} {}", tagged.tag, inline(&tagged.value)),
    }
}

/// One spelling for each value, so that `30%` equals `0.3`, `1000ms` equals `1s`, and `{kind: ring}` equals `ring`.
pub fn canonical(value: &Value) -> Value {
    canonical_except(value, &|_| false)
}

/// As [`canonical`], but text that `is_name` keeps its spelling: the node `1.10` is not the node `1.1`.
pub fn canonical_except(value: &Value, is_name: &dyn Fn(&str) -> bool) -> Value {
    let below = |value| canonical_except(value, is_name);
    match value {
        Value::Number(written) if written.is_f64() => number(written.as_f64().unwrap_or_default()),
        Value::String(text) => quantity(text)
            .filter(|usual| inline(usual) == *text || !is_name(text))
            .unwrap_or_else(|| value.clone()),
        Value::Sequence(items) => items.iter().map(below).collect(),
        Value::Mapping(pairs) if pairs.len() == 1 && pairs.contains_key("kind") => value["kind"].clone(),
        Value::Mapping(pairs) => {
            Value::Mapping(pairs.iter().map(|(key, value)| (key.clone(), below(value))).collect())
        }
        _ => value.clone(),
    }
}

fn number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 1e15 { (number as i64).into() } else { number.into() }
}

/// The usual spelling of `text`, if it is a number or has a unit.
fn quantity(text: &str) -> Option<Value> {
    let whole = parse_whole(text).and_then(|whole| u64::try_from(whole).ok());
    whole
        .map(Value::from)
        .or_else(|| parse_number(text).map(number))
        .or_else(|| text.parse().ok().map(|Probability(share)| number(share)))
        .or_else(|| text.parse::<Duration>().ok().map(|duration| write(&duration)))
        .or_else(|| text.parse::<Bandwidth>().ok().map(|rate| write(&rate)))
}

/// A value as a key of a hash table. The YAML library gives every float the same hash, so their bits go beside it.
pub fn hashable(value: &Value) -> (Value, Option<u64>) {
    (value.clone(), value.as_f64().map(|number| number.abs().to_bits()))
}

/// A map as `name=value name=value`.
pub fn inline_pairs(map: &Value) -> String {
    let pairs = map.as_mapping().into_iter().flatten();
    pairs.map(|(name, value)| format!("{}={}", inline(name), inline(value))).collect::<Vec<_>>().join(" ")
}
