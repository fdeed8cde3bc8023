//! What restarts the clock, and where the radius is measured from.

use faultgap_tests::{Trials, run};

use super::{PATH, SCRIPT, TREE, run_script, striking};

const MEASURES: [&str; 5] = [
    "stabilization_time_ms",
    "containment_time_ms",
    "fault_gap_ms",
    "contamination_number",
    "contamination_radius",
];

fn beside_a_corruption(other: &str) -> Trials {
    run(&format!("{TREE}faults: [{{kind: corrupt, at: 100ms}}, {other}]")).remove(0)
}

#[test]
fn a_harmless_fault_before_or_after_hides_nothing() {
    let alone = beside_a_corruption("");
    assert!(alone.max("contamination_radius") > 3.0 && alone.max("stabilization_time_ms") > 100.0);
    for other in [
        "{kind: degrade, loss: 0, at: 0s, for: 1min}",
        "{kind: spike, delay: 1ns, at: 20ms, for: 1ns}",
        "{kind: cut, at: 30s, for: 1s}",
        "{kind: pause, nodes: all, at: 30s, for: 1s}",
        "{kind: garbage, nodes: all, at: 30s}",
    ] {
        let both = beside_a_corruption(other);
        for metric in
            ["stabilization_time_ms", "containment_time_ms", "contamination_number", "contamination_radius"]
        {
            assert_eq!(both.column(metric), alone.column(metric), "{metric} with {other}");
        }
    }
}

#[test]
fn a_fault_that_was_repaired_is_no_origin_for_the_next() {
    let radius = |first: &str| {
        let yaml = format!(
            "{PATH}execution: central\nfaults: [{first}{{kind: corrupt, nodes: [0], at: 9s, offset: [9, 9]}}]"
        );
        run(&yaml)[0].column("contamination_radius")
    };
    assert!(radius("").iter().all(|&hops| hops >= 1.0));
    assert_eq!(radius("{kind: crash, nodes: all, at: 0s, for: 1s}, "), radius(""));
}

#[test]
fn the_end_of_a_block_restarts_the_clock_and_that_of_a_condition_does_not() {
    let repair = |effect: &str| {
        let body = format!(
            "local rule = world:intercept(function() return 'drop' end, {effect})
            world:after(5000, function() world:lift(rule) end)"
        );
        let yaml = format!(
            "{PATH}faults: [{{kind: script, path: s.luau, at: 0s}}, {{kind: corrupt, at: 0s, scope: state}}]"
        );
        run_script(&striking(&body), &yaml)[0].column("stabilization_time_ms")
    };
    let (block, condition) = (repair("'block'"), repair("nil"));
    assert!(block.iter().zip(&condition).all(|(block, condition)| (condition - block - 5000.0).abs() < 1e-6));
    let total_loss = format!(
        "{PATH}faults: [{{kind: degrade, loss: 1, at: 0s, for: 5s}}, {{kind: corrupt, at: 0s, scope: state}}]"
    );
    assert_eq!(run(&total_loss)[0].column("stabilization_time_ms"), block);
}

#[test]
fn a_cut_makes_origins_only_of_the_nodes_that_give_up_on_a_neighbour() {
    let cells = run(&format!(
        "{PATH}horizon: 30s\nexecution: {{kind: atomic, detector: timeout}}
faults: [{{kind: cut, between: [0, 1], at: 0s}}]\nsweep: {{faults.0.for: [100ms, 10s]}}"
    ));
    MEASURES.iter().for_each(|metric| cells[0].assert_all(metric, 0.0));
    assert_eq!(cells[1].share("contamination_number", |nodes| nodes >= 1.0), 1.0);
    cells[1].assert_all("false_suspicions", 2.0);
}

#[test]
fn a_network_has_not_settled_while_its_detector_has_yet_to_notice_a_cut() {
    let trials = &run(&format!(
        "{PATH}horizon: 30s\nstop: settled\nexecution: {{kind: atomic, detector: timeout}}\nfaults: [{{kind: cut, between: [3, 4]}}]"
    ))[0];
    trials.assert_all("leaders", 2.0);
    trials.assert_all("settled", 0.0);
    assert_eq!(trials.episodes("settled"), [0.0; 4]);
}

#[test]
fn the_radius_goes_by_the_edges_of_the_time() {
    let cells = run("trials: 20\nprotocol: spanning-tree\ntopology: {kind: path, nodes: 12}\nexecution: central
start: legitimate\nfaults: [{kind: corrupt, nodes: [1], at: 0s, values: {L: 12}}]
cases: {alone: {}, shortcut: {faults: [{kind: corrupt, nodes: [1], at: 0s, values: {L: 12}}, {kind: link-up, between: [1, 11], at: 9min}]}}");
    assert!(cells[0].max("contamination_radius") > 5.0);
    assert_eq!(cells[1].column("contamination_radius"), cells[0].column("contamination_radius"));
}

#[test]
fn the_start_up_is_no_contamination_of_a_fault_that_is_only_armed() {
    let trials = &run(&TREE
        .replace("start: legitimate", "faults: [{kind: churn, at: 0s, mttf: 2h, mttr: 1ms, for: 50min}]"))[0];
    assert!(trials.mean("moves") > 24.0);
    trials.assert_all("contamination_number", 0.0);
    assert!(trials.episodes("at_ms").len() > 5 * 12, "each crash is an episode");
}

#[test]
fn a_contest_has_a_fault_gap_of_at_least_its_repair() {
    let trials = &run(
        "protocol: bitwise-arbitration\ntrials: 20\nfaults: [{kind: stuck, level: 0, at: 100ns, for: 1us}]",
    )[0];
    let (gaps, repairs) = (trials.column("fault_gap_ms"), trials.column("stabilization_time_ms"));
    assert!(repairs.iter().any(|&repair| repair > 0.0));
    assert!(gaps.iter().zip(repairs).all(|(&gap, repair)| repair.is_nan() || gap >= repair));
}

#[test]
fn legitimacy_follows_the_options_in_force() {
    let script = "return faultgap.protocol({ api = 1, options = { top = { type = 'integer', default = 5 } },
        variables = { { name = 'x', max = function(_, options) return options.top end } },
        rule = function(me) return 'rise', { x = me.options.top } end,
        legitimate_overall = function(all) return all:read(0, 'x') == all.options.top end })";
    let yaml = format!(
        "{SCRIPT}trials: 2\ntopology: {{kind: path, nodes: 3}}\nexecution: central\nstart: legitimate
faults: [{{kind: mode-change}}]\nsweep: {{faults.0.options: [{{top: 2}}, {{top: 8}}]}}"
    );
    for (trials, moves) in run_script(script, &yaml).iter().zip([0.0, 3.0]) {
        trials.assert_all("settled", 1.0);
        trials.assert_all("moves", moves);
    }
    let new_root = "trials: 10\ntopology: {kind: ring, nodes: 7}\nstart: legitimate\nhorizon: 1min
faults: [{kind: mode-change, options: {root: 4}, stagger: 3ms}]
sweep: {protocol: [spanning-tree, spanning-tree-priority, spanning-tree-contained], execution: [central, atomic]}";
    run(new_root).iter().for_each(|trials| trials.assert_all("settled", 1.0));
}

#[test]
fn the_start_up_is_no_repair_of_a_condition_that_comes_after_it() {
    let yaml = TREE.replace("start: legitimate", "faults: [{kind: degrade, loss: 50%, for: 1s}]");
    run(&yaml)[0].assert_all("stabilization_time_ms", 0.0);
}
