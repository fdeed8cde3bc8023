//! The JSON Schema of a scenario, made from the types that read one, and the reference of keys made from that.

mod dotted;
mod options;
mod reference;

use faultgap_kernel::fault::Timing;
use faultgap_settings::{
    Entry, in_force,
    schema::{conventional, kind, referent},
};
use schemars::{
    JsonSchema, Schema, SchemaGenerator,
    generate::SchemaSettings,
    transform::{ReplacePrefixItems, Transform},
};
use serde_json::{Value as Json, json};

use crate::{Catalogue, Scenario};

impl Catalogue {
    /// A JSON Schema for scenarios that use this catalogue. It is of draft 7, which most editors know.
    pub fn schema(&self) -> Json {
        let mut root = self.schema_of_settings();
        dotted::describe_keys(&mut root);
        let mut whole =
            json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "faultgap scenario"});
        pairs(&root).for_each(|(keyword, value)| whole[keyword] = value.clone());
        whole
    }

    /// The part of [`Self::schema`] that the types give, without the dotted keys.
    fn schema_of_settings(&self) -> Json {
        let mut generator = SchemaSettings::draft07().into_generator();
        let mut root = Scenario::json_schema(&mut generator).to_value();
        let timing = Timing::json_schema(&mut generator).to_value();
        let protocols = choice(&self.protocols, &Json::Null, &mut generator);
        let faults = choice(&self.faults, &timing, &mut generator);
        let mut definitions = generator.take_definitions(false);
        definitions.extend([("ProtocolChoice".to_owned(), protocols), ("FaultChoice".to_owned(), faults)]);
        root["properties"]["protocol"]["$ref"] = "#/definitions/ProtocolChoice".into();
        root["properties"]["faults"]["items"] = json!({"$ref": "#/definitions/FaultChoice"});
        root["definitions"] = definitions.clone().into();

        let mut root = Schema::try_from(root).expect("a scenario's schema is an object");
        conventional(&mut root, &definitions);
        ReplacePrefixItems::default().transform(&mut root);
        root.to_value()
    }

    /// Every key of [`Self::schema`], as a Markdown page.
    pub fn reference(&self) -> String {
        reference::page(&self.schema())
    }
}

/// A choice among `entries`, each of which also takes the keys of `shared`.
fn choice<T>(entries: &[Entry<T>], shared: &Json, generator: &mut SchemaGenerator) -> Json {
    let forms =
        |entry: &Entry<T>| kind(entry.name, entry.summary, &[shared, (entry.schema)(generator).as_value()]);
    json!({"anyOf": in_force(entries).flat_map(forms).collect::<Vec<_>>()})
}

fn pairs(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}

/// The alternatives of a schema, or the schema alone if it has none.
fn forms(schema: &Json) -> &[Json] {
    schema["anyOf"].as_array().map_or(std::slice::from_ref(schema), Vec::as_slice)
}

/// The schema of a list's entries, or of the first of a pair's.
fn entries(schema: &Json) -> Option<&Json> {
    schema.get("items").map(|items| items.get(0).unwrap_or(items))
}

fn definition<'a>(root: &'a Json, schema: &Json) -> Option<&'a Json> {
    root["definitions"].get(referent(schema)?)
}
