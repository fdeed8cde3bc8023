//! Everything that the repository offers as an example must run.

use std::{
    fs,
    path::{Path, PathBuf},
};

use faultgap::{Catalogue, Document};
use faultgap_campaign::Plan;
use faultgap_kernel::{Outcome, trace::Trace};
use faultgap_tests::repository;

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let expand = |path: PathBuf| if path.is_dir() { files(&path, extension) } else { vec![path] };
    paths
        .into_iter()
        .flat_map(expand)
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

/// Checks every cell, and runs the first trial.
fn try_out(document: Document) {
    let plan = Plan::new(&document, &Catalogue::default()).unwrap_or_else(|error| panic!("{error}"));
    let outcome = plan.run_trial(0, Trace::default()).1.outcome;
    assert!(!matches!(outcome, Outcome::Error(_)), "{}: {outcome:?}", plan.manifest.name);
}

#[test]
fn every_scenario_is_valid() {
    for path in files(&repository().join("scenarios"), "yaml") {
        try_out(Document::open(path).unwrap());
    }
}

#[test]
fn every_fault_model_has_a_scenario() {
    let read = |path| fs::read_to_string(path).unwrap();
    let all: String = files(&repository().join("scenarios"), "yaml").into_iter().map(read).collect();
    let missing: Vec<&str> = Catalogue::default()
        .faults
        .iter()
        .map(|entry| entry.name)
        .filter(|name| !all.contains(&format!("kind: {name}")))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}

fn pages() -> Vec<(String, String)> {
    let paths = files(&repository().join("docs"), "md").into_iter().chain([repository().join("README.md")]);
    paths.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("\n```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn every_scenario_in_the_docs_is_valid() {
    for (name, page) in pages() {
        // A page may also show the YAML of a CI workflow.
        for block in blocks(&page, "yaml").filter(|block| !block.contains("runs-on:")) {
            try_out(Document::from_text(&name, block, repository().join("scenarios")).unwrap());
        }
    }
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    for (name, page) in pages() {
        for target in page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let is_local = !target.is_empty() && !target.contains("://");
            assert!(!is_local || Path::new(&name).with_file_name(target).exists(), "{name}: {target}");
        }
    }
}
