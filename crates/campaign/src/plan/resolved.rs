//! The plan as YAML for people: what the cells share, then what sets each apart.

use faultgap_settings::{Mapping, Value, write};

use super::{Cell, sweep::is_campaign_key};
use crate::Scenario;

pub fn describe(campaign: &Scenario, cells: &[Cell]) -> String {
    let shared = cells
        .iter()
        .map(|cell| &cell.resolved)
        .fold(cells[0].resolved.clone(), |shared, cell| common(&shared, cell));
    let campaign = write(campaign);
    let pairs = |value: &Value| value.as_mapping().cloned().unwrap_or_default();
    let (heading, rest): (Mapping, Mapping) = pairs(&campaign)
        .into_iter()
        .filter(|(key, _)| key.as_str().is_some_and(is_campaign_key))
        .partition(|(key, _)| key == "name" || key == "description" || key == "trials");
    let mut plan: Mapping = heading.into_iter().chain(pairs(&shared)).chain(rest).collect();
    if cells.len() > 1 {
        plan.insert("cells".into(), cells.iter().map(|cell| without(&cell.resolved, &shared)).collect());
    }
    serde_yaml::to_string(&plan).expect("a tree of values can be written")
}

/// What two maps agree on, or null.
fn common(a: &Value, b: &Value) -> Value {
    match (a, b) {
        _ if a == b => a.clone(),
        (Value::Mapping(a), Value::Mapping(b)) => {
            let shared = a.iter().filter_map(|(key, value)| Some((key.clone(), common(value, b.get(key)?))));
            shared.filter(|(_, value)| !value.is_null()).collect::<Mapping>().into()
        }
        _ => Value::Null,
    }
}

fn without(value: &Value, shared: &Value) -> Value {
    let (Value::Mapping(pairs), Value::Mapping(shared)) = (value, shared) else { return value.clone() };
    let own = pairs.iter().filter(|(key, value)| shared.get(key) != Some(value));
    own.map(|(key, value)| (key.clone(), without(value, shared.get(key).unwrap_or(&Value::Null))))
        .collect::<Mapping>()
        .into()
}
