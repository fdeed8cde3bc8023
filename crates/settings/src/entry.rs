//! Open choices: named things, such as protocols, that other crates can add to.

use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Files, Mapping, Problem, Value, read, read::unknown_kind, split_choice, write, write::join_choice,
};

type Build<T> = dyn Fn(&Value, &Files) -> Result<(T, Value), Problem> + Send + Sync;

/// One line of a catalogue: a name, and how its options become a `T`.
pub struct Entry<T> {
    /// Its `kind` in a scenario.
    pub name: &'static str,
    /// One line, for `faultgap list` and the reference.
    pub summary: &'static str,
    /// Describes the options.
    pub schema: Arc<dyn Fn(&mut SchemaGenerator) -> Schema + Send + Sync>,
    build: Arc<Build<T>>,
}

impl<T> Clone for Entry<T> {
    fn clone(&self) -> Self {
        Self { schema: self.schema.clone(), build: self.build.clone(), ..*self }
    }
}

impl<T> Entry<T> {
    /// `Options` is a struct, whose fields are what a scenario writes beside `kind`.
    pub fn new<Options: DeserializeOwned + Serialize + JsonSchema>(
        name: &'static str,
        summary: &'static str,
        build: impl Fn(Options, &Files) -> Result<T, Problem> + Send + Sync + 'static,
    ) -> Self {
        Self::open(name, summary, move |options: Options, files| {
            let Value::Mapping(resolved) = write(&options) else {
                panic!("the options of {name} are not a struct")
            };
            Ok((build(options, files)?, resolved))
        })
    }

    /// For options that are not known in advance, such as a script's. `build` returns them with their defaults.
    pub fn open<Options: DeserializeOwned + JsonSchema>(
        name: &'static str,
        summary: &'static str,
        build: impl Fn(Options, &Files) -> Result<(T, Mapping), Problem> + Send + Sync + 'static,
    ) -> Self {
        let build = move |options: &Value, files: &Files| {
            build(read(options)?, files).map(|(built, resolved)| (built, join_choice(name, resolved)))
        };
        let schema: fn(&mut SchemaGenerator) -> Schema = Options::json_schema;
        Self { name, summary, schema: Arc::new(schema), build: Arc::new(build) }
    }

    /// Describes the options of an [open](Self::open) entry that does know them.
    pub fn with_schema(
        self,
        schema: impl Fn(&mut SchemaGenerator) -> Schema + Send + Sync + 'static,
    ) -> Self {
        Self { schema: Arc::new(schema), ..self }
    }
}

/// The entries that can be chosen. A later one replaces an earlier one of the same name, so a user's own protocol
/// keeps working when a release adds one of that name.
pub fn in_force<T>(entries: &[Entry<T>]) -> impl Iterator<Item = &Entry<T>> {
    let is_last = |(place, entry): &(usize, &Entry<T>)| {
        entries[place + 1..].iter().all(|later| later.name != entry.name)
    };
    entries.iter().enumerate().filter(is_last).map(|(_, entry)| entry)
}

/// Builds the entry that `choice` names. Also returns the choice with its defaults filled in.
pub fn choose<T>(
    what: &str,
    entries: &[Entry<T>],
    choice: &Value,
    files: &Files,
) -> Result<(T, Value), Problem> {
    let (kind, options) = split_choice(choice)?;
    match entries.iter().rfind(|entry| entry.name == kind) {
        Some(entry) => (entry.build)(&options, files),
        None => Err(unknown_kind(choice, what, &kind, in_force(entries).map(|entry| entry.name))),
    }
}

/// Stands for a [`Value`] in a schema: `#[schemars(with = "Anything")]`.
pub struct Anything;

impl JsonSchema for Anything {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Anything".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        Schema::default()
    }
}
