//! The dotted keys that `sweep`, `cases` and `where` take, so that editors complete and check those too.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::{definition, entries, forms, pairs};
use crate::Scenario;

/// Stand in a key for one entry of a list, and for any keys at all.
const ENTRY: &str = "[^.]+";
const ANY_KEYS: &str = ".+";
/// Ends the walk through a type that contains itself.
const MOST_STEPS: usize = 8;

/// The steps of each key, and the schemas that it has in the various kinds above it.
type Keys<'a> = BTreeMap<Vec<&'a str>, Vec<&'a Json>>;

pub fn describe_keys(root: &mut Json) {
    let mut keys = Keys::new();
    for (key, schema) in pairs(&root["properties"]) {
        if !Scenario::CAMPAIGN_KEYS.contains(&key.as_str()) {
            add(root, vec![key], schema, &mut keys);
        }
    }
    let sweep = map_of(&keys, |value| json!({"type": "array", "minItems": 1, "items": value}));
    let case = map_of(&keys, |value| value);
    let mut cells = map_of(&keys, |_| json!({}));
    cells["properties"]["case"] = json!({"description": "A label under `cases`."});

    let is_open =
        |steps: &&Vec<&str>| matches!(steps[..], ["protocol", ANY_KEYS] | ["faults", ENTRY, ANY_KEYS]);
    let known: Vec<String> =
        keys.keys().filter(|steps| !is_open(steps)).map(|steps| steps.join("\\.")).collect();
    close_unless_open_kind(root, &format!("^({})$", known.join("|")));

    root["properties"]["sweep"]["$ref"] = "#/definitions/SweptKeys".into();
    root["properties"]["cases"]["additionalProperties"] = json!({"$ref": "#/definitions/ChangedKeys"});
    root["definitions"]["Expect"]["properties"]["where"]["$ref"] = "#/definitions/CellKeys".into();
    for (name, schema) in [("SweptKeys", sweep), ("ChangedKeys", case), ("CellKeys", cells)] {
        root["definitions"][name] = schema;
    }
}

/// A kind such as `script` takes options of any name. A scenario that names no such kind has only the `known` keys.
fn close_unless_open_kind(root: &mut Json, known: &str) {
    let mut open_kinds = Vec::new();
    for choice in ["ProtocolChoice", "FaultChoice"] {
        let forms = root["definitions"][choice]["anyOf"].as_array_mut().into_iter().flatten();
        for form in
            forms.filter(|form| form.get("additionalProperties").is_some_and(|others| *others != false))
        {
            // Otherwise any map without a kind would pass for this one.
            form["required"] = json!(["kind"]);
            open_kinds.push(form["properties"]["kind"]["const"].clone());
        }
    }
    open_kinds.dedup();
    if open_kinds.is_empty() {
        return;
    }
    let names_one = json!({"$ref": "#/definitions/NamesAnOpenKind"});
    root["definitions"]["NamesAnOpenKind"] = json!({"anyOf": [
        {"enum": open_kinds},
        {"type": "array", "contains": names_one},
        {"type": "object", "not": {"additionalProperties": {"not": names_one}}},
    ]});
    let closed = json!({"propertyNames": {"pattern": known}});
    root["if"] = names_one;
    root["else"] = json!({"properties": {"sweep": closed, "cases": {"additionalProperties": closed}}});
}

fn add<'a>(root: &'a Json, key: Vec<&'a str>, schema: &'a Json, keys: &mut Keys<'a>) {
    if key.len() < MOST_STEPS {
        add_below(root, &key, schema, keys);
    }
    keys.entry(key).or_default().push(schema);
}

fn add_below<'a>(root: &'a Json, key: &[&'a str], schema: &'a Json, keys: &mut Keys<'a>) {
    let below = |step: &'a str| [key, &[step]].concat();
    for form in forms(schema) {
        if let Some(named) = definition(root, form) {
            add_below(root, key, named, keys);
            continue;
        }
        pairs(&form["properties"]).for_each(|(name, value)| add(root, below(name), value, keys));
        entries(form).into_iter().for_each(|entry| add(root, below(ENTRY), entry, keys));
        let takes_anything = ["type", "const"].iter().all(|keyword| form.get(keyword).is_none());
        if takes_anything || form.get("additionalProperties").is_some_and(|others| *others != false) {
            keys.entry(below(ANY_KEYS)).or_default().push(&Json::Bool(true));
        }
    }
}

/// A map that takes these keys and no others. `wrap` makes a key's schema from that of its setting.
fn map_of(keys: &Keys, wrap: impl Fn(Json) -> Json) -> Json {
    let mut map = json!({"type": ["object", "null"], "additionalProperties": false});
    for (steps, schemas) in keys {
        // Null removes the setting.
        let mut values = vec![json!({"type": "null"})];
        for mut value in schemas.iter().map(|&schema| schema.clone()) {
            value
                .as_object_mut()
                .into_iter()
                .for_each(|value| value.retain(|key, _| key != "description" && key != "default"));
            if !values.contains(&value) {
                values.push(value);
            }
        }
        let mut schema = wrap(json!({"anyOf": values}));
        if steps.iter().any(|step| [ENTRY, ANY_KEYS].contains(step)) {
            map["patternProperties"][format!("^{}$", steps.join("\\."))] = schema;
        } else {
            if let ([only], Some(schema)) = (&schemas[..], schema.as_object_mut()) {
                schema.extend(only.get("description").map(|meaning| ("description".into(), meaning.clone())));
            }
            map["properties"][steps.join(".")] = schema;
        }
    }
    map
}
