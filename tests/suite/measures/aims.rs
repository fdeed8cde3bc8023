//! Faults aimed at groups, at the leader and at the links of nodes; drawn times; and the nemesis.

use std::collections::BTreeSet;

use faultgap_kernel::trace::{Cause, Trace, TraceEvent};
use faultgap_tests::{assert_near, plan, refusal, run};

use super::PATH;
use crate::links::assert_distribution;

const GOSSIP: &str = "trials: 30\nhorizon: 50ms\nprotocol: max-gossip\ntopology: {kind: complete, nodes: 5}
groups: {eu: [0, 1], us: [2, 3], ap: rest}\n";

/// The directions in which the fault dropped something.
fn dropped(fault: &str, trial: u64) -> BTreeSet<(u32, u32)> {
    let trace = Trace::keeping(usize::MAX);
    let (.., graph) =
        plan(&format!("{GOSSIP}faults: [{{at: 0s, kind: {fault}}}]")).run_trial(trial, trace.clone());
    let ends = |(_, trace_event)| match trace_event {
        TraceEvent::Drop { link, cause: Cause::Fault(_) | Cause::LinkAbsent, .. } => {
            Some((graph.source(link), graph.target(link)))
        }
        _ => None,
    };
    trace.take().into_iter().filter_map(ends).collect()
}

fn pairs(test: impl Fn(u32, u32) -> bool) -> BTreeSet<(u32, u32)> {
    (0..5)
        .flat_map(|from| (0..5).map(move |to| (from, to)))
        .filter(|&(from, to)| from != to && test(from, to))
        .collect()
}

#[test]
fn a_link_fault_hits_exactly_the_directions_that_it_names() {
    for kind in ["cut", "degrade, loss: 1", "flap, down: 1s, up: 1s"] {
        let hit = |aim: &str| dropped(&format!("{kind}, {aim}"), 0);
        assert_eq!(hit("nodes: eu"), pairs(|from, to| from < 2 || to < 2));
        assert_eq!(hit("nodes: [ap, 0], direction: out"), pairs(|from, _| from % 4 == 0));
        assert_eq!(hit("nodes: ap, direction: in"), pairs(|_, to| to == 4));
        assert_eq!(hit("from: us, to: eu"), pairs(|from, to| from / 2 == 1 && to < 2));
        assert_eq!(hit("between: [eu, ap]"), pairs(|from, to| from.min(to) < 2 && from.max(to) == 4));
    }
    assert_eq!(dropped("link-down, nodes: ap", 0), pairs(|from, to| from.max(to) == 4));
    assert_eq!(dropped("partition, groups: [eu, [us, ap]]", 0), pairs(|from, to| (from < 2) != (to < 2)));
}

#[test]
fn a_partition_draws_its_random_side_from_the_rest() {
    let alone = |trial| {
        let links = dropped("partition, groups: [eu, {random: 1}, rest]", trial);
        let node = (2..5).find(|&node| links.iter().filter(|link| link.0 == node).count() == 4).unwrap();
        assert_eq!(links, pairs(|from, to| from == node || to == node || (from < 2) != (to < 2)));
        node
    };
    assert!((0..30).map(alone).collect::<BTreeSet<_>>().into_iter().eq(2..5));
}

#[test]
fn the_leader_can_be_cut_off() {
    for fault in ["partition, groups: [leader, rest]", "cut, nodes: leader"] {
        let yaml = format!(
            "{PATH}horizon: 20s\nexecution: {{kind: atomic, detector: timeout}}\nfaults: [{{kind: {fault}}}]"
        );
        // It leads itself, and each side of the path finds a leader of its own.
        run(&yaml)[0].assert_all("leaders", 3.0);
    }
}

#[test]
fn a_group_fails_as_one_for_a_drawn_time() {
    let trials = &run(&format!(
        "{}faults: [{{kind: crash, nodes: us, at: {{kind: uniform, min: 1s, max: 3s}}, for: {{kind: exponential, mean: 2s}}}},
  {{kind: wipe, nodes: {{random: 1, among: eu}}, at: 50s, optional: true}}]",
        GOSSIP.replace("30", "400").replace("50ms", "1min").replace("max-gossip", "{kind: max-gossip, period: 5s}")
    ))[0];
    let episodes = || trials.rows.iter().flat_map(|row| &row.episodes);
    assert!(episodes().all(|episode| matches!(
        (&*episode.fault, &*episode.victims),
        ("crash", "2 3") | ("wipe", "0" | "1")
    )));
    let of_crashes = |metric| {
        trials
            .episodes(metric)
            .into_iter()
            .zip(episodes())
            .filter(|(_, episode)| episode.fault == "crash")
            .map(|(ms, _)| ms)
            .collect()
    };
    assert_distribution("first strikes", of_crashes("at_ms"), |ms| (ms - 1000.0) / 2000.0);
    assert_distribution("spans", of_crashes("duration_ms"), |ms| 1.0 - (-ms / 2000.0).exp());
}

#[test]
fn a_nemesis_draws_by_weight_and_passes_over_what_would_miss() {
    let trials = &run(&format!(
        "{PATH}execution: central\nfaults: [{{kind: nemesis, count: 500, mix: [{{kind: corrupt, weight: 3}},
  {{kind: crash, for: 5ms, name: restart}}, {{kind: bit-flip, variables: [P], bit: 9}}, {{kind: wipe, weight: 0}}]}}]"
    ))[0];
    trials.assert_all("faults_applied", 500.0);
    let count = |name: &str| {
        trials.rows.iter().flat_map(|row| &row.episodes).filter(|episode| episode.fault == name).count()
    };
    assert_eq!(count("nemesis/corrupt") + count("nemesis/restart"), 2000);
    // Four standard deviations of a binomial.
    assert_near("restarts", count("nemesis/restart") as f64, 500.0, 4.0 * 375.0_f64.sqrt() / 500.0);
}

#[test]
fn a_nemesis_has_a_usual_mix_of_what_applies_and_a_replay_lists_its_draws() {
    let kinds = |execution: &str| {
        let rows = run(&format!("{PATH}execution: {execution}\nfaults: [{{kind: nemesis, count: 20}}]"))
            .remove(0)
            .rows;
        rows.into_iter()
            .flat_map(|row| row.episodes)
            .map(|episode| episode.fault)
            .collect::<BTreeSet<_>>()
            .len()
    };
    assert_eq!([kinds("central"), kinds("atomic")], [2, 6]);
    let sandbox = crate::sandbox();
    sandbox.write(
        "s.yaml",
        format!("{PATH}faults: [{{kind: nemesis, at: 1s, mix: [{{kind: cut, nodes: [4], for: 2s}}]}}]"),
    );
    sandbox.expect(0, "run s.yaml --out out");
    let listing = sandbox.expect(0, "replay out --trial 1").stdout;
    assert!(listing.contains("At 1 s, nemesis/cut for 2 s: node 4."), "{listing}");
}

#[test]
fn aims_that_make_no_sense_are_refused_at_their_key() {
    for (fault, expected) in [
        ("cut, nodes: eu, between: [0, 1]", "faults.0.nodes: the links are named"),
        ("spike, delay: 1ms, direction: in", "faults.0.direction: has no effect"),
        ("crash, nodes: euu", "did you mean the group `eu`"),
        ("partition, groups: [eu, [1, 2], rest]", "groups.1: node 1 is on two sides"),
        ("partition, groups: [eu, {random: 4}, rest]", "only 3 are in no other group"),
        ("partition, groups: [{random: 5}, rest]", "on the same side"),
        ("partition, groups: [leader, rest]", "groups.0: this protocol has no leader"),
        ("nemesis, mix: [{kind: crash, every: 1s}]", "faults.0.mix.0.every"),
        ("nemesis, mix: [join]", "cannot be drawn"),
        ("nemesis, mix: []", "has no fault to draw"),
        ("crash, for: 0s", "faults.0.for: must be longer than zero"),
    ] {
        let message = refusal(&format!("{GOSSIP}faults: [{{at: 0s, kind: {fault}}}]"));
        assert!(message.contains(expected), "{fault}: {message}");
    }
}
