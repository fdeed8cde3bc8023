//! From the JSON Schemas that `schemars` derives, which describe serde's own forms, to what [`read`](crate::read) takes.
//!
//! No key is required in the result, because a sweep or the command line may supply it. Its description says so instead.

use schemars::{Schema, transform::transform_subschemas};
use serde_json::{Map, Value as Json, json};

/// Ends the description of a key that has no default.
pub const REQUIRED: &str = "Required.";
const NUMBER: &str = "^ *[+-]?[0-9.][0-9._]*([eE][+-]?[0-9]+)? *$";

/// Rewrites `schema` and all below it. `definitions` are what its references name, as they were derived.
pub fn conventional(schema: &mut Schema, definitions: &Map<String, Json>) {
    if let Some(keywords) = schema.as_object_mut() {
        rewrite_default(keywords, definitions);
        rewrite_enum(keywords, definitions);
        loosen_required(keywords);
        loosen_type(keywords);
    }
    transform_subschemas(&mut |below: &mut Schema| conventional(below, definitions), schema);
}

/// The ways to write one kind of a choice: its bare name, and a map of `kind` with the keys of each of `options`.
pub fn kind(name: &str, summary: &str, options: &[&Json]) -> [Json; 2] {
    let bare = json!({"const": name, "description": summary});
    let mut properties = Map::from_iter([("kind".to_owned(), bare.clone())]);
    let (mut required, mut others) = (Vec::new(), json!(false));
    for options in options {
        properties.extend(options["properties"].as_object().cloned().unwrap_or_default());
        required.extend(options["required"].as_array().cloned().unwrap_or_default());
        others =
            options.get("additionalProperties").filter(|others| **others != false).cloned().unwrap_or(others);
    }
    [
        bare,
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": others}),
    ]
}

/// The name of the definition that `schema` refers to.
pub fn referent(schema: &Json) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn definition<'a>(schema: &'a Json, definitions: &'a Map<String, Json>) -> &'a Json {
    referent(schema).and_then(|name| definitions.get(name)).unwrap_or(schema)
}

fn rewrite_enum(keywords: &mut Map<String, Json>, definitions: &Map<String, Json>) {
    let variants = match keywords.shift_remove("oneOf") {
        Some(Json::Array(variants)) => variants,
        _ if keywords.contains_key("enum") => {
            keywords.shift_remove("type");
            vec![json!({"enum": keywords.shift_remove("enum")})]
        }
        _ => return,
    };
    let mut forms = Vec::new();
    for variant in &variants {
        let summary = variant["description"].as_str().unwrap_or_default();
        let names = variant["enum"].as_array().into_iter().flatten().chain(variant.get("const"));
        forms.extend(names.filter_map(Json::as_str).flat_map(|name| kind(name, summary, &[])));
        for (name, content) in variant["properties"].as_object().into_iter().flatten() {
            if name.starts_with('_') {
                let mut short_form = content.as_object().cloned().unwrap_or_default();
                short_form.insert("description".into(), summary.into());
                forms.push(short_form.into());
            } else {
                forms.extend(kind(name, summary, &[definition(content, definitions)]));
            }
        }
    }
    keywords.insert("anyOf".into(), forms.into());
}

fn rewrite_default(keywords: &mut Map<String, Json>, definitions: &Map<String, Json>) {
    let Some(default) = keywords.shift_remove("default") else { return };
    match written(default, &keywords.clone().into(), definitions) {
        Json::Null => None,
        default => keywords.insert("default".into(), default),
    };
}

/// A value in serde's form, as a user would write it.
fn written(value: Json, schema: &Json, definitions: &Map<String, Json>) -> Json {
    let pairs = match value {
        Json::Object(pairs) => pairs,
        Json::Array(items) => {
            return items.into_iter().map(|item| written(item, &Json::Null, definitions)).collect();
        }
        single => return single,
    };
    let schema = definition(schema["anyOf"].get(0).unwrap_or(schema), definitions);
    let Some((variants, (name, content))) = schema["oneOf"].as_array().zip(pairs.iter().next()) else {
        let given = pairs.into_iter().filter(|(_, value)| !value.is_null());
        return given
            .map(|(key, value)| (key.clone(), written(value, &schema["properties"][&key], definitions)))
            .collect();
    };
    let variant = variants.iter().find_map(|variant| variant["properties"].get(name));
    match written(content.clone(), variant.unwrap_or(&Json::Null), definitions) {
        Json::Object(options) if !name.starts_with('_') => {
            [("kind".to_owned(), name.as_str().into())].into_iter().chain(options).collect()
        }
        short_form => short_form,
    }
}

fn loosen_required(keywords: &mut Map<String, Json>) {
    let Some(Json::Array(required)) = keywords.shift_remove("required") else { return };
    for key in required.iter().filter_map(Json::as_str) {
        if let Some(Json::Object(property)) =
            keywords.get_mut("properties").and_then(|keys| keys.get_mut(key))
        {
            let meaning = property.get("description").and_then(Json::as_str).unwrap_or_default();
            property.insert("description".into(), format!("{meaning} {REQUIRED}").trim().into());
        }
    }
}

/// The proper type stays first.
fn loosen_type(keywords: &mut Map<String, Json>) {
    keywords.shift_remove("format");
    let mut types = match keywords.get("type") {
        _ if keywords.contains_key("pattern") => return,
        Some(Json::Array(types)) => types.clone(),
        Some(only) => vec![only.clone()],
        None => return,
    };
    let (others, pattern): (&[&str], _) = match types.first().and_then(Json::as_str) {
        _ if types.len() > 1 && types[1] != "null" => return,
        Some("integer" | "number") => (&["string"], Some(NUMBER)),
        Some("boolean") => {
            (&["string"], Some("^([Tt]rue|[Ff]alse|[Yy]es|[Nn]o|[Oo]n|[Oo]ff|YES|NO|ON|OFF)$"))
        }
        Some("string") => (&["number", "boolean"], None),
        Some("array" | "object") if types.len() == 1 => (&["null"], None),
        _ => return,
    };
    types.extend(others.iter().map(|&other| other.into()));
    keywords.insert("type".into(), types.into());
    keywords.extend(pattern.map(|pattern| ("pattern".to_owned(), pattern.into())));
}
