//! Writes a scenario as YAML, a line for each key at the top.

use faultgap_settings::{Value, inline};

const LINE_WIDTH: usize = 100;
/// Keys that are written before the others, and after.
const FIRST_KEYS: [&str; 7] =
    ["name", "description", "trials", "seed", "first_replicate", "protocol", "topology"];
const LAST_KEYS: [&str; 4] = ["start", "faults", "execution", "expect"];

pub fn text(tree: &Value) -> String {
    let mut pairs: Vec<_> = tree.as_mapping().into_iter().flatten().collect();
    let place = |keys: &[&str], key: &Value| keys.iter().position(|known| key == known);
    pairs.sort_by_key(|(key, _)| (place(&LAST_KEYS, key), place(&FIRST_KEYS, key).unwrap_or(usize::MAX)));
    let mut text = String::new();
    for (key, value) in pairs {
        text += &format!("{}: ", inline(key));
        flow(value, &mut text);
        text.push('\n');
    }
    text
}

/// JSON's quoting, and escapes for the other characters that YAML refuses or takes for a line break.
fn quoted(word: &str) -> String {
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.into(),
    };
    serde_json::Value::from(word).to_string().chars().map(escape).collect()
}

/// YAML in flow style, which the library cannot write, and which keeps a schedule to a few lines.
fn flow(value: &Value, text: &mut String) {
    let separate = |index: usize, width: usize, text: &mut String| {
        let column = text.len() - text.rfind('\n').unwrap_or(0);
        *text += if index == 0 {
            ""
        } else if column > width {
            ",\n  "
        } else {
            ", "
        };
    };
    match value {
        Value::Sequence(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                separate(index, if item.is_mapping() { LINE_WIDTH - 30 } else { LINE_WIDTH }, text);
                flow(item, text);
            }
            text.push(']');
        }
        Value::Mapping(pairs) => {
            text.push('{');
            for (index, (key, item)) in pairs.iter().enumerate() {
                separate(index, LINE_WIDTH + 10, text);
                flow(key, text);
                *text += ": ";
                flow(item, text);
            }
            text.push('}');
        }
        Value::String(word) => {
            let is_tame = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./%".contains(c));
            let is_plain =
                is_tame && word != "-" && serde_yaml::from_str(word).is_ok_and(|read: Value| read == *value);
            *text += &if is_plain { word.clone() } else { quoted(word) };
        }
        scalar => *text += &inline(scalar),
    }
}
