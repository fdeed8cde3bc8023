//! What `check` proves of the wrapper.

use faultgap::{Catalogue, rules::ProtocolEntry};
use faultgap_rules::{Safeguard, contain_without};
use faultgap_settings::NoOptions;
use faultgap_tests::{plan, plan_with, repository};
use faultgap_verify::{CheckOptions, CheckResult};
use serde_json::Value;

const PATH_3: &str = "{kind: path, nodes: 3}";
const PATH_4: &str = "{kind: path, nodes: 4}";
const STAR: &str = "{kind: star, nodes: 4}";
const TRIANGLE: &str = "{kind: ring, nodes: 3}";
const SQUARE: &str = "{kind: ring, nodes: 4}";
const TAILED: &str = "{kind: edges, edges: [[0, 1], [1, 2], [2, 0], [2, 3]]}";

/// With `faults_only`, every change to one node. Otherwise every start.
fn check(catalogue: &Catalogue, yaml: &str, faults_only: bool) -> CheckResult {
    let plan = plan_with(catalogue, &format!("execution: central\n{yaml}")).unwrap();
    let options = CheckOptions { containment_only: faults_only, ..CheckOptions::default() };
    faultgap_verify::check(&plan, catalogue, options, &|_, _| true).unwrap().remove(0)
}

fn worst(verdict: &CheckResult, column: &str) -> Option<u64> {
    let found = verdict.findings.containment.as_ref().unwrap();
    found.worst.iter().find(|(name, _)| *name == column).unwrap().1
}

/// Scenarios of generated tables that converge on the topology, and in which one fault can spread.
fn tables(topology: &str, options: &str) -> impl Iterator<Item = String> {
    let (catalogue, script) = (Catalogue::default(), repository().join("tests/suite/contain/table.luau"));
    let yaml = move |seed| {
        format!(
            "protocol: {{kind: script, path: {script:?}, seed: {seed}, {options}}}\ntopology: {topology}\n"
        )
    };
    let spreads = |verdict: CheckResult| worst(&verdict, "contamination_radius") > Some(0);
    (0..)
        .map(yaml)
        .filter(move |yaml| check(&catalogue, yaml, false).passed && spreads(check(&catalogue, yaml, true)))
}

#[track_caller]
fn assert_contained(yaml: &str) -> CheckResult {
    let verdict = check(&Catalogue::default(), &format!("{yaml}contain: true"), true);
    assert!(verdict.passed, "{yaml}{:?}", verdict.cause);
    assert_eq!(worst(&verdict, "contamination_radius"), Some(0), "{yaml}");
    verdict
}

#[track_caller]
fn assert_converges(yaml: &str) {
    let verdict = check(&Catalogue::default(), &format!("{yaml}contain: true"), false);
    assert!(verdict.passed, "{yaml}{:?}", verdict.cause);
}

#[test]
fn no_fault_spreads_under_a_generated_table() {
    let is_full_size = crate::optimized().is_some();
    for topology in [PATH_3, PATH_4, STAR, TRIANGLE, SQUARE, TAILED] {
        for yaml in tables(topology, "values: 2").take(if is_full_size { 2 } else { 1 }) {
            let verdict = assert_contained(&yaml);
            // The checker fills in the wrapper's variables of a settled configuration, so it has as many as before.
            let legitimate = |verdict: CheckResult| verdict.findings.containment.unwrap().legitimate;
            assert!(worst(&verdict, "contamination_radius_all") <= Some(2), "{yaml}");
            assert_eq!(legitimate(verdict), legitimate(check(&Catalogue::default(), &yaml, true)));
        }
    }
    assert_contained(&tables(PATH_3, "coins: true").next().unwrap());
}

#[test]
fn a_generated_table_converges_from_every_start() {
    let yaml = tables(PATH_3, "values: 2").next().unwrap();
    let [bare, wrapped] =
        ["", "contain: true"].map(|more| check(&Catalogue::default(), &format!("{yaml}{more}"), false));
    assert!(wrapped.passed, "{yaml}{:?}", wrapped.cause);
    // Here nothing is filled in: of all configurations, only those with true copies are at rest.
    let legitimate = |verdict: CheckResult| verdict.findings.stabilization.unwrap().census.legitimate;
    assert_eq!(legitimate(wrapped), legitimate(bare));
}

#[test]
fn a_pair_converges_too() {
    for yaml in tables("{kind: path, nodes: 2}", "values: 3").take(2) {
        assert_converges(&format!("{yaml}watch_failure: true\n"));
    }
}

#[test]
fn no_fault_spreads_under_a_real_protocol() {
    assert_contained("protocol: matching\ntopology: {kind: path, nodes: 3}\n");
}

#[test]
fn each_safeguard_is_needed() {
    use Safeguard::{DoubtWhileAsking, NoAskWhileGranted, NoGrantInDoubt, Troubled};
    for safeguard in [DoubtWhileAsking, NoGrantInDoubt, Troubled, NoAskWhileGranted] {
        let lets_a_fault_spread = |yaml: String| {
            let cell = plan(&yaml).cells.remove(0);
            let broken = contain_without(safeguard, cell.protocol.clone(), &cell.graph(0));
            let mut catalogue = Catalogue::default();
            catalogue
                .protocols
                .push(ProtocolEntry::new("broken", "", move |_: NoOptions, _| Ok(broken.clone())));
            let verdict = check(&catalogue, &format!("protocol: broken\ntopology: {PATH_3}"), true);
            worst(&verdict, "contamination_radius") > Some(0)
        };
        assert!(tables(PATH_3, "values: 2").take(6).any(lets_a_fault_spread), "{safeguard:?}");
    }
}

/// `just exact` runs this, on an optimized program.
#[test]
fn the_same_at_full_size() {
    let Some(sandbox) = crate::optimized() else { return };
    let table = |topology, options| tables(topology, options).next().unwrap();
    let real = |protocol: &str, topology: &str| format!("protocol: {protocol}\ntopology: {topology}\n");
    let starts = [
        table(TRIANGLE, "values: 2"),
        table(PATH_3, "values: 3"),
        table(PATH_3, "coins: true"),
        real("colouring", PATH_3),
    ];
    let faults = [PATH_4, STAR, SQUARE, TAILED].map(|topology| table(topology, "values: 3"));
    let faults = faults.into_iter().chain([
        real("spanning-tree", PATH_3),
        real("matching", PATH_4),
        real("colouring", SQUARE),
    ]);
    for (yaml, option) in
        starts.map(|yaml| (yaml, "")).into_iter().chain(faults.map(|yaml| (yaml, "--containment")))
    {
        sandbox.write("s.yaml", format!("{yaml}execution: central\ncontain: true"));
        let found: Value =
            serde_json::from_str(&sandbox.expect(0, &format!("check s.yaml --json {option}")).stdout)
                .unwrap();
        assert!(option.is_empty() || found["containment"]["contamination_radius"] == 0, "{yaml}");
    }
}
