//! Crashes, links that come and go, and options that change.

use faultgap_kernel::trace::TraceEvent;
use faultgap_tests::{Trials, run};

fn wrapped(protocol: &str, topology: &str, rest: &str) -> Vec<Trials> {
    run(&format!("protocol: {protocol}\ntopology: {topology}\ncontain: true\nhorizon: 1min\n{rest}"))
}

#[test]
fn a_crash_that_loses_state_is_one_fault_while_its_neighbours_wait() {
    let rest = "start: legitimate\ntrials: 30\nnetwork: {loss: 30%}\nfaults: [{kind: crash, for: 200ms}]
sweep: {faults.0.recover: [reset, arbitrary]}";
    for cell in wrapped("xu-srimani", "{kind: random-tree, nodes: 10}", rest) {
        cell.assert_all("settled", 1.0);
        cell.assert_all("contamination_radius", 0.0);
    }
}

/// A small tree falls into single nodes and pairs, whose nodes once had more neighbours.
#[test]
fn every_part_converges_whatever_is_left_of_the_network() {
    let faults = "[{kind: crash, nodes: {random: 2}, at: 0s}, {kind: link-down, nodes: {random: 1}, at: 0s}]";
    let rest = format!("execution: central\ntrials: 300\nfaults: {faults}");
    wrapped("colouring", "{kind: ring, nodes: 7}", &rest)[0].assert_all("settled", 1.0);
}

#[test]
fn it_settles_after_nodes_and_links_have_come_and_gone() {
    let rest = "trials: 10\nstart: legitimate\nsweep: {execution: [central, atomic]}\ncases:
  churn: {faults: [{kind: churn, mttf: 100ms, mttr: 30ms, for: 300ms, recover: reset}]}
  leave: {faults: [{kind: leave, for: 300ms, count: 2}]}
  down: {faults: [{kind: link-down, for: 200ms, count: 3}]}
  join: {faults: [join]}";
    for protocol in ["xu-srimani", "colouring-superstabilizing"] {
        wrapped(protocol, "{kind: random-tree, nodes: 8}", rest)
            .iter()
            .for_each(|cell| cell.assert_all("settled", 1.0));
    }
}

#[test]
fn once_a_crash_has_settled_a_fault_is_contained_again() {
    let rest = "execution: central\nstart: legitimate\ntrials: 60\nfaults: [crash, corrupt]";
    let cell = wrapped("colouring", "{kind: torus, nodes: 9}", rest).remove(0);
    cell.assert_all("settled", 1.0);
    let corruptions = cell.episodes("contamination_radius").into_iter().skip(1).step_by(2);
    assert_eq!(corruptions.collect::<Vec<_>>(), [0.0; 60]);
}

#[test]
fn no_node_goes_back_to_a_value_that_its_new_options_rule_out() {
    let table = "{kind: script, path: tests/suite/contain/table.luau, values: 3, seed: SEED}";
    let rest = "execution: central\ntrials: 1\nhorizon: 50ms\nlimits: {events: 200}\nstart: legitimate
faults: [{kind: mode-change, options: {values: 2}}]";
    let yaml = format!("protocol: {table}\ntopology: {{kind: ring, nodes: 3}}\ncontain: true\n{rest}");
    let moves =
        (0..8).flat_map(|seed| super::traces(&yaml.replace("SEED", &seed.to_string())).collect::<Vec<_>>());
    let values = moves.flatten().filter_map(|trace_event| match trace_event {
        TraceEvent::Move { variables, .. } => variables["x"].as_u64(),
        _ => None,
    });
    assert_eq!(values.max(), Some(1));
}
