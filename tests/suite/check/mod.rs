//! `check`, `search` and `shrink`.

mod all_graphs;
mod claims;
mod commands;
mod coverage;
mod exact;
mod law;
pub mod planted;
mod processes;
mod properties;
mod readings;
mod rotations;
mod search;
mod shortcuts;
mod shrink;
mod threads;

use faultgap_tests::Sandbox;
use serde_json::Value;

use crate::optimized;

/// Runs a command with `--json`.
#[track_caller]
fn json(sandbox: &Sandbox, code: i32, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.expect(code, &format!("{arguments} --json")).stdout).unwrap()
}

/// Runs a written scenario, and gives a look-up in its only row. Any schedule must have been followed to the letter.
#[track_caller]
fn rerun(sandbox: &Sandbox, code: i32, file: &Value) -> impl Fn(&str) -> String + use<> {
    sandbox.expect(code, &format!("run {} --out again --force", file.as_str().unwrap()));
    let table = sandbox.read("again/trials.csv");
    let [names, values] = table.lines().collect::<Vec<_>>()[..] else { panic!("{table}") };
    let row: Vec<(String, String)> =
        names.split(',').zip(values.split(',')).map(|(a, b)| (a.into(), b.into())).collect();
    assert!(row.iter().all(|(name, value)| name != "schedule_misses" || value == "0"), "{table}");
    move |column| row.iter().find(|(name, _)| name == column).expect(column).1.clone()
}

fn ring(protocol: &str, nodes: u32, daemon: &str) -> String {
    format!("protocol: {protocol}\ntopology: {{kind: ring, nodes: {nodes}}}\nexecution: {daemon}\n")
}
