mod ambiguities;
mod formats;
mod generators;
mod layout;
mod links;
mod matrices;
mod nodes;
mod robustness;
mod tables;

use std::sync::Arc;

use faultgap_settings::{Files, Problem, read};
use faultgap_topology::{FileSpec, FileSummary, Graph, Limits, Source, Spec};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

const LIMITS: Limits = Limits { nodes: 1_000_000, edges: 2_000_000 };

fn prepare_in(files: &Files, yaml: &str) -> Result<Source, Problem> {
    read::<Spec>(&serde_yaml::from_str(yaml).unwrap())?.prepare(files, LIMITS)
}

fn prepare(yaml: &str) -> Result<Source, Problem> {
    prepare_in(&Files::default(), yaml)
}

/// Prepares a file with these contents. `options` go on after `path`.
fn load(name: &str, contents: impl AsRef<[u8]>, options: &str) -> Result<Source, Problem> {
    let files = Files::from_copies([(name.to_owned(), contents.as_ref().into())].into());
    prepare_in(&files, &format!("{{kind: file, path: {name}, {options}}}"))
}

fn describe(name: &str, bytes: &[u8], limits: Limits) -> Result<FileSummary, Problem> {
    faultgap_topology::describe(&FileSpec { path: name.to_owned(), ..FileSpec::default() }, bytes, limits)
}

fn draw(source: &Source, seed: u64) -> Arc<Graph> {
    source.graph(&mut Xoshiro256PlusPlus::seed_from_u64(seed))
}

/// The edges by the ids that users see, as `a-b c-d`.
fn edges(source: &Source) -> String {
    let graph = draw(source, 0);
    graph.edges().map(|(a, b)| format!("{}-{}", graph.name(a), graph.name(b))).collect::<Vec<_>>().join(" ")
}
