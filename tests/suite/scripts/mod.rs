//! Protocols and faults in Luau.

mod collections;
mod compiled;
mod edges;
mod faults;
mod handlers;
mod limits;
mod mistakes;
mod modules;
mod new;
mod processes;
mod refusals;
mod rules;
mod sandboxing;
mod stacks;
mod standard;
mod whole;

use faultgap::{Catalogue, Document};
use faultgap_campaign::Plan;
use faultgap_kernel::{Outcome, trace::Trace};
use faultgap_tests::{Trials, run_plan};

/// Plans `yaml` beside `s.luau`, whose first line is a `require`. So `script` starts on line 2.
pub fn try_plan(script: &str, yaml: &str) -> Result<Plan, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("s.luau"), format!("local faultgap = require('./faultgap')\n{script}"))
        .unwrap();
    let document = Document::from_text("test.yaml", yaml, folder.path()).unwrap();
    Plan::new(&document, &Catalogue::default()).map_err(|error| error.to_string())
}

#[track_caller]
pub fn plan_of(script: &str, yaml: &str) -> Plan {
    try_plan(script, yaml).unwrap_or_else(|error| panic!("{error}\n{script}"))
}

#[track_caller]
pub fn run_script(script: &str, yaml: &str) -> Vec<Trials> {
    run_plan(&plan_of(script, yaml))
}

fn reason(plan: &Plan, trial: u64) -> String {
    match plan.run_trial(trial, Trace::default()).1.outcome {
        Outcome::Error(reason) => reason,
        outcome => format!("no failure, but {outcome:?}"),
    }
}

#[track_caller]
fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in: {message}");
}

/// The same numbers in every column and episode of every trial.
#[track_caller]
fn assert_same_rows(scripted: &[Trials], native: &[Trials]) {
    let show = |row: &faultgap_results::Row| {
        let episodes: Vec<_> =
            row.episodes.iter().map(|episode| (&episode.victims, &episode.values)).collect();
        format!("{:?} {:?} {:?} {episodes:?}", row.outcome, row.values, row.outages)
    };
    assert_eq!(scripted.len(), native.len());
    for (scripted, native) in scripted.iter().zip(native) {
        let names =
            |trials: &Trials| Vec::from_iter(trials.manifest.metrics.iter().map(|metric| metric.name));
        assert_eq!(names(scripted), names(native));
        for (ours, theirs) in scripted.rows.iter().zip(&native.rows) {
            let cell = &native.manifest.cells[native.manifest.cell_of(ours.trial)];
            assert_eq!(show(ours), show(theirs), "trial {} in {cell:?}", ours.trial);
        }
    }
}

/// A fault whose `strike` is `body`, from line 3.
pub fn striking(body: &str) -> String {
    format!("return faultgap.fault({{ api = 1, strike = function(world)\n{body}\nend }})")
}

/// Rules for a bit `x` that should be 0, after `top` on line 2. `rule` is `body`, on line 4.
fn ruling(top: &str, body: &str) -> String {
    format!(
        "{top}\nreturn faultgap.protocol({{ api = 1, rule = function(me, neighbours)\n{body}\nend,
        variables = {{ {{ name = 'x', max = 1 }} }}, legitimate = function(me) return me.x == 0 end }})"
    )
}

const AS_PROTOCOL: &str =
    "{trials: 3, protocol: {kind: script, path: s.luau}, topology: {kind: ring, nodes: 6}}";
const AS_FAULT: &str =
    "{trials: 3, protocol: xu-srimani, topology: {kind: path, nodes: 6}, start: legitimate,
    faults: [{kind: script, path: s.luau}], limits: {script_steps: 1e5, script_memory: 4e6}}";
