//! Settled, censored and ongoing.

use faultgap_kernel::trace::Trace;
use faultgap_tests::{plan, refusal, run};

use super::{PATH, SCRIPT, run_script};

#[test]
fn reaching_the_horizon_is_not_settling() {
    let cells = run(&format!(
        "{PATH}stop: horizon\nhorizon: 9s\nfaults: [{{kind: corrupt, nodes: all}}]\nsweep: {{faults.0.at: [1s, 8999ms]}}"
    ));
    cells[0].assert_all("settled", 1.0);
    cells[1].assert_all("settled", 0.0);
    assert!(
        cells[0].max("stabilization_time_ms") > 0.0
            && cells[1].quantile("stabilization_time_ms", 0.0).is_nan()
    );
}

#[test]
fn a_token_ring_must_have_held_at_the_horizon() {
    let cells = run("protocol: dijkstra\ntopology: {kind: ring, nodes: 4}\nexecution: central\nstart: legitimate\ntrials: 5
stop: horizon\nhorizon: 1s\nfaults: [{kind: corrupt}]\nsweep: {faults.0.at: [500ms, 970ms]}");
    cells[0].assert_all("settled", 1.0);
    cells[1].assert_all("settled", 0.0);
}

#[test]
fn a_protocol_that_must_not_fall_silent_is_stuck_when_it_does() {
    let script = "return faultgap.protocol({ api = 1, silent = false, variables = { { name = 'x', max = 3 } },
        rule = function(me) return 'count', { x = math.min(3, me.x + 1) } end, legitimate = function() return true end })";
    let yaml = format!(
        "{SCRIPT}trials: 3\ntopology: {{kind: ring, nodes: 3}}\nsweep: {{execution: [central, atomic]}}"
    );
    for trials in run_script(script, &yaml) {
        assert!(trials.rows.iter().all(|row| row.outcome.name() == "stuck"));
    }
}

#[test]
fn a_fault_that_never_ends_makes_a_trial_ongoing() {
    for fault in ["flap, up: 1s, down: 1s", "churn, mttf: 9s, mttr: 1s", "corrupt, every: 2s"] {
        let yaml = format!("{PATH}horizon: 20s\nfaults: [{{at: 0s, kind: {fault}}}]\n");
        let trials = &run(&yaml)[0];
        assert!(
            ["settled", "stabilization_time_ms", "fault_gap_ms"]
                .iter()
                .all(|metric| trials.quantile(metric, 0.0).is_nan())
        );
        assert!(trials.mean("availability") > 0.0 && trials.episodes("settled").len() >= 4 * 5, "{fault}");
        assert!(refusal(&format!("{yaml}stop: settled")).contains("never ends"));
    }
}

#[test]
fn only_a_fault_that_still_matters_censors_a_trial_by_outlasting_it() {
    let settled = |fault: &str| {
        run(&format!("{PATH}horizon: 5s\nfaults: [{{at: 1s, for: 9s, kind: {fault}}}]"))[0].mean("settled")
    };
    assert_eq!(
        [settled("degrade, loss: 10%"), settled("pause"), settled("crash, nodes: [0]")],
        [1.0, 0.0, 0.0]
    );
}

#[test]
fn a_window_is_watched_to_its_end_unless_nothing_can_change() {
    let common = format!("{PATH}horizon: 10s\nmeasure: {{window: {{to: 10s}}}}\n");
    for links in ["network: {corrupt: 20%}", "faults: [{kind: degrade, corrupt: 20%, at: 0s}]"] {
        let cells = run(&format!("{common}{links}\nsweep: {{stop: [settled, horizon]}}"));
        assert!(cells[0].mean("availability") < 0.9);
        assert_eq!(cells[0].column("availability"), cells[1].column("availability"));
    }
    let (_, result, _) = plan(&format!("{}network: {{corrupt: 50%}}", common.replace("horizon: 10s", "")))
        .run_trial(0, Trace::default());
    assert!((10_000_000_000..=20_000_000_000).contains(&result.end), "{}", result.end);
    run(&common)[0].assert_all("events", 0.0);
    assert!(refusal(&format!("{PATH}network: {{corrupt: 20%}}")).contains("would end at time 0"));
}

#[test]
fn a_token_that_is_blocked_for_good_has_not_held() {
    let settled = |more: &str| {
        let ring = "trials: 5\nprotocol: dijkstra\ntopology: {kind: ring, nodes: 4}\nstart: legitimate\nhorizon: 1min\n";
        run(&format!("{ring}{more}"))[0].mean("settled")
    };
    assert_eq!(settled("faults: [{kind: cut, at: 100ms, for: 20s}]"), 1.0);
    for more in [
        "faults: [{kind: cut, at: 100ms}]",
        "faults: [cut]\nstop: horizon",
        "faults: [cut]\nstop: settled",
        "network: {loss: 1}",
    ] {
        assert_eq!(settled(more), 0.0, "{more}");
    }
}
