//! What the host does for every process: starts, faults, clocks and traces.

use faultgap_kernel::{
    Message, Outcome,
    trace::{TimerEvent, Trace, TraceEvent},
};
use faultgap_settings::inline;

use super::{assert_columns, beacon::Note, plan, run};

/// Node 3 has heard 10 beats by its crash, and hears 29 after it.
#[test]
fn a_recovery_keeps_what_it_should() {
    let after = |options, how: &str| {
        run(options, &format!("faults: [{{kind: crash, nodes: [3], at: 1050ms, for: 1s, recover: {how}}}]"))
    };
    assert_columns(&after("", "stable"), &[("beats", 39.0), ("starts", 2.0)]);
    assert_columns(&after("durable: true", "stable"), &[("beats", 29.0), ("starts", 1.0)]);
    assert_columns(&after("", "reset"), &[("beats", 29.0), ("starts", 1.0)]);
}

#[test]
fn a_process_recovers_from_random_starts_and_garbage() {
    let trials = run("", "trials: 50\nstart: random");
    trials.assert_all("settled", 1.0);
    assert!(trials.max("most_leaders") >= 3.0 && trials.max("leaderless_ms") > 0.0);
    let garbled = run("", "trials: 20\nfaults: [{kind: degrade, corrupt: 50%, at: 1s, for: 1s}]");
    assert!(garbled.mean("contamination_number_output") > 2.0);
    // The origins are those that accepted a garbled message, and not the ends of all the links.
    assert_eq!(garbled.max("contamination_radius_output"), 1.0);
}

/// From 1 s to 3 s the clock runs at half speed, so it is 1 s behind at the last beat, at 4,910 ms.
#[test]
fn a_node_reads_its_own_clock() {
    run("", "").assert_all("clock", 4910.0);
    run("", "faults: [{kind: drift, nodes: [3], rate: 0.5, at: 1s, for: 2s}]").assert_all("clock", 3910.0);
}

#[test]
fn a_trace_has_variables_kinds_and_timers() {
    let trace = Trace::keeping(10_000);
    plan("", "horizon: 150ms").run_trial(0, trace.clone());
    let line = |(time, trace_event): (u64, TraceEvent)| {
        let what = match trace_event {
            TraceEvent::State { node: 1, variables } => inline(&variables),
            TraceEvent::Move { node: 1, rule, variables, .. } => format!("{rule} {}", inline(&variables)),
            TraceEvent::Send { link: 0, message, .. } => inline(&message),
            TraceEvent::Timer { node: 0, name, event: TimerEvent::Fired } => name.into(),
            _ => return None,
        };
        Some(format!("{} {what}", time / 1_000_000))
    };
    let expected = [
        "0 {leader: 0, beats: 0}",
        "100 beat",
        "100 {kind: beat, from: 0}",
        "110 beat {leader: 0, beats: 1}",
    ];
    assert_eq!(trace.take().into_iter().filter_map(line).collect::<Vec<_>>(), expected);
}

#[test]
fn an_unknown_timer_names_its_file_and_line() {
    let (_, result, _) = plan("careless: true", "").run_trial(0, Trace::default());
    let line =
        include_str!("beacon.rs").lines().position(|line| line.contains("careless { 7 }")).unwrap() + 1;
    let Outcome::Error(reason) = result.outcome else { panic!("{:?}", result.outcome) };
    assert!(reason.contains(&format!("beacon.rs:{line}: there is no timer 7")), "{reason}");
    assert!(reason.ends_with("(node 0, at 0ms)"), "{reason}");
    assert!(result.error_site.is_some_and(|site| site.ends_with(&format!("beacon.rs:{line}"))));
}

#[test]
fn a_small_message_survives_inside_its_event() {
    let (pack, unpack) = Note::INLINE.expect("it has nine bits");
    let beats = (0..=255).map(|from| Note::Beat { from });
    for note in beats.chain([true, false].map(|loud| Note::Noise { loud })) {
        assert_eq!(unpack(pack(&note)), note);
    }
}
