//! Strikes that miss, that overlap, and that come at time 0.

use faultgap_kernel::{
    MissCause,
    trace::{Trace, TraceEvent},
};
use faultgap_tests::{plan, refusal, run};

use super::{PATH, plan_of, striking};

fn misses(yaml: &str) -> Vec<(usize, MissCause, u64)> {
    let (_, result, _) = plan(yaml).run_trial(0, Trace::default());
    result.misses.iter().map(|miss| (miss.fault, miss.cause, miss.strikes)).collect()
}

#[test]
fn each_miss_is_counted_with_its_fault_and_its_cause() {
    let ring =
        "protocol: dijkstra\ntopology: {kind: ring, nodes: 5}\nexecution: central\nstart: legitimate\n";
    assert_eq!(
        misses(&format!("{ring}faults: [corrupt, {{kind: bit-flip, bit: 9, count: 3}}]")),
        [(1, MissCause::ChangedNothing, 3)]
    );
    assert_eq!(
        misses(&format!("{ring}faults: [crash, {{kind: corrupt, count: 2}}]")),
        [(1, MissCause::NeverCame, 2)]
    );
    let leaderless = format!("{PATH}faults: [{{kind: crash, nodes: leader, at: 0s, every: 1ms, count: 3}}]");
    assert_eq!(misses(&leaderless), [(0, MissCause::HitNothing, 2)]);
    let late = format!(
        "{PATH}horizon: 5s\nfaults: [{{kind: spike, delay: 1ms, at: 0s, for: 4s}}, {{kind: corrupt, every: 2s, count: 2}}]"
    );
    assert_eq!(misses(&late), [(1, MissCause::NeverCame, 1)]);
    let untried = format!("{PATH}faults: [{{kind: degrade, corrupt: 20%}}]");
    assert_eq!(misses(&untried), [(0, MissCause::ChangedNothing, 1)]);
    let after_the_job = "protocol: bitwise-arbitration\nfaults: [{kind: glitch, at: 1s}]";
    assert_eq!(misses(after_the_job), [(0, MissCause::NeverCame, 1)]);
}

#[test]
fn a_script_that_only_blames_or_waits_has_missed() {
    let cause = |body: &str| {
        let plan =
            plan_of(&striking(body), &format!("{PATH}horizon: 1s\nfaults: [{{kind: script, path: s.luau}}]"));
        plan.run_trial(0, Trace::default()).1.misses.first().map(|miss| miss.cause)
    };
    assert_eq!(cause("world:blame(0)"), Some(MissCause::HitNothing));
    assert_eq!(cause("world:write(0, { x = world:read(0, 'x') })"), Some(MissCause::ChangedNothing));
    assert_eq!(cause("world:after(5000, function() world:crash(0) end)"), Some(MissCause::NeverCame));
    assert_eq!(cause("world:leave_to_chance()"), None);
}

#[test]
fn a_random_gap_past_the_horizon_is_no_miss() {
    for fault in
        ["corrupt, every: {kind: exponential, mean: 1h}, count: 3", "churn, mttf: 9h, mttr: 1s, for: 1s"]
    {
        let trials = &run(&format!("{PATH}horizon: 9s\nfaults: [{{at: 0s, kind: {fault}}}]"))[0];
        trials.assert_all("faults_missed", 0.0);
        trials.assert_all("settled", 1.0);
    }
}

#[test]
fn random_values_are_not_aimed_at_a_root_that_has_none() {
    let yaml = "trials: 40\nprotocol: spanning-tree\ntopology: {kind: path, nodes: 3}\nexecution: central\nfaults: [corrupt]";
    run(yaml)[0].assert_all("faults_missed", 0.0);
}

#[test]
fn a_fault_that_waits_for_an_endless_one_is_refused() {
    assert!(
        refusal(&format!("{PATH}faults: [{{kind: flap, up: 1s, down: 1s}}, corrupt]"))
            .contains("would never strike")
    );
}

#[test]
fn an_edge_is_there_while_any_strike_has_added_it() {
    let dropped = |faults: &str| {
        let yaml = format!(
            "trials: 1\nhorizon: 1s\nprotocol: {{kind: max-gossip, period: 1ms}}\ntopology: {{kind: path, nodes: 2}}
network: {{latency: 1ns}}\nfaults: [{faults}]"
        );
        run(&yaml)[0].sum("dropped")
    };
    assert_eq!(dropped("{kind: link-up, between: [0, 1], at: 0s, every: 100ms, for: 250ms}"), 0.0);
    let twice =
        "{kind: link-up, between: [0, 1], at: 0s, for: 300ms}, {kind: link-up, between: [0, 1], at: 500ms}";
    assert_eq!(dropped(twice), 2.0 * 200.0);
    assert_eq!(
        dropped(&format!("{twice}, {{kind: link-down, between: [0, 1], at: 600ms, for: 50ms}}")),
        2.0 * 250.0
    );
}

#[test]
fn no_frame_slips_out_before_the_faults_of_time_zero() {
    for start in ["random", "legitimate"] {
        let yaml = format!(
            "{}horizon: 1s\nfaults: [{{kind: corrupt, nodes: all, at: 0s}}, {{kind: degrade, loss: 1, at: 0s}}]",
            PATH.replace("legitimate", start)
        );
        let trace = Trace::keeping(usize::MAX);
        let (_, result, _) = plan(&yaml).run_trial(0, trace.clone());
        assert!(result.record.named("sent") > Some(16.0));
        assert!(!trace.take().iter().any(|(_, trace_event)| matches!(trace_event, TraceEvent::Send { .. })));
    }
}
