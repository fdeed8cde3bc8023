//! From typed settings back to what a user would write.

use serde::Serialize;

use crate::{Mapping, Value};

/// The value that [`read`](crate::read) turns back into `settings`. Absent options are left out.
pub fn write<T: Serialize>(settings: &T) -> Value {
    conventional(serde_yaml::to_value(settings).expect("settings are plain data"))
}

fn conventional(value: Value) -> Value {
    match value {
        Value::Sequence(items) => items.into_iter().map(conventional).collect(),
        Value::Mapping(pairs) => Value::Mapping(
            pairs.into_iter().filter(|(_, v)| !v.is_null()).map(|(k, v)| (k, conventional(v))).collect(),
        ),
        Value::Tagged(choice) => {
            let tag = choice.tag.to_string();
            match (tag.trim_start_matches('!'), conventional(choice.value)) {
                (kind, Value::Mapping(options)) if !kind.starts_with('_') => join_choice(kind, options),
                (_, short_form) => short_form,
            }
        }
        scalar => scalar,
    }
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
