//! The plan as YAML for people: what the cells share, then what sets each apart.

use faultgap_settings::{Mapping, Value, write};

use super::{Cell, sweep::is_campaign_key};
use crate::Scenario;

/// Of a list this long, a cell shows only the entries that set it apart, by their indices.
const LONG_LIST: usize = 16;

pub fn describe(campaign: &Scenario, cells: &[Cell]) -> String {
    let each = || cells.iter().map(|cell| cell.resolved.to_value());
    let shared = each().reduce(|shared, cell| common(shared, &cell).unwrap_or_default()).unwrap_or_default();
    let campaign = write(campaign);
    let pairs = |value: &Value| value.as_mapping().cloned().unwrap_or_default();
    let (heading, rest): (Mapping, Mapping) = pairs(&campaign)
        .into_iter()
        .filter(|(key, _)| key.as_str().is_some_and(is_campaign_key))
        .partition(|(key, _)| key == "name" || key == "description" || key == "trials");
    let mut plan: Mapping = heading.into_iter().chain(pairs(&shared)).chain(rest).collect();
    if cells.len() > 1 {
        plan.insert("cells".into(), each().map(|cell| without(&cell, &shared)).collect());
    }
    serde_yaml::to_string(&plan).expect("a tree of values can be written")
}

/// What two values agree on. In a long list, a null stands for an entry on which they do not.
fn common(a: Value, b: &Value) -> Option<Value> {
    match (a, b) {
        (a, b) if a == *b => Some(a),
        (Value::Mapping(a), Value::Mapping(b)) => {
            let shared = a
                .into_iter()
                .filter_map(|(key, value)| common(value, b.get(&key)?).map(|value| (key, value)));
            Some(Value::Mapping(shared.collect()))
        }
        (Value::Sequence(a), Value::Sequence(b)) if a.len() == b.len() && a.len() >= LONG_LIST => {
            Some(a.into_iter().zip(b).map(|(a, b)| common(a, b).unwrap_or_default()).collect())
        }
        _ => None,
    }
}

/// What sets `value` apart from the part that all cells share.
fn without(value: &Value, shared: &Value) -> Value {
    let own = |key: Value, value: &Value, shared: Option<&Value>| {
        (shared != Some(value)).then(|| (key, without(value, shared.unwrap_or(&Value::Null))))
    };
    Value::Mapping(match (value, shared) {
        (Value::Mapping(pairs), Value::Mapping(shared)) => {
            pairs.iter().filter_map(|(key, value)| own(key.clone(), value, shared.get(key))).collect()
        }
        (Value::Sequence(items), Value::Sequence(shared)) => items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| own(index.into(), item, shared.get(index)))
            .collect(),
        _ => return value.clone(),
    })
}
