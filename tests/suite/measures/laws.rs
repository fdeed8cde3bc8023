//! The same question gives the same answer, however it is put.

use faultgap_tests::run;
use proptest::{prelude::*, sample::select};

use super::{
    TREE,
    generated::{Distances, Scenario},
    run_script,
};

/// Of the fault itself, and of the heartbeats that could not be skipped while it was in force.
const OF_THE_FAULT: &[&str] = &["faults_applied", "faults_missed", "events"];

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn a_fault_that_does_nothing_changes_no_row(
        rules in Distances::any(),
        scenario in Scenario::any(),
        idle in select(&["degrade, loss: 0", "degrade, corrupt: 0, duplicate: 0", "drift, nodes: all, rate: 1"][..]),
        (place, timing) in (0..5usize, prop::option::of((0..900u32, 1..900u32))),
    ) {
        let idle = if scenario.over_links { idle } else { "bit-flip, bit: 9" };
        // One that comes or goes later prolongs the trial, so both then run for the same time.
        let (timing, stop) = match timing {
            Some((at, span)) if scenario.over_links => (format!("at: {at}ms, for: {span}ms"), "stop: horizon"),
            Some((at, _)) => (format!("at: {at}ms"), "stop: horizon"),
            None => ("at: 0s".into(), ""),
        };
        let mut more = scenario.faults.clone();
        more.insert(place.min(more.len()), format!("{{{timing}, kind: {idle}}}"));
        let [with, without] = [&more, &scenario.faults].map(|faults| run_script(&rules.script(), &(scenario.yaml(faults) + stop)).remove(0));
        prop_assert_eq!(with.sum("faults_applied") + with.sum("faults_missed"), without.sum("faults_applied") + without.sum("faults_missed") + 1.0);
        with.assert_same_but(&without, OF_THE_FAULT);
    }

    #[test]
    fn the_order_of_named_faults_changes_no_row(rules in Distances::any(), scenario in Scenario::any()) {
        let reversed: Vec<String> = scenario.faults.iter().rev().cloned().collect();
        let [ours, theirs] = [&scenario.faults, &reversed].map(|faults| run_script(&rules.script(), &scenario.yaml(faults)).remove(0));
        ours.assert_same_but(&theirs, &[]);
        prop_assert_eq!(format!("{:?}", ours.rows[0].episodes), format!("{:?}", theirs.rows[0].episodes));
    }
}

/// Its false suspicions go on for as long as the trial does.
const HASTY: &str = "{kind: atomic, detector: {kind: timeout, heartbeats: 5}}\nstop: settled";

proptest! {
    #![proptest_config(crate::seeded(10))]

    #[test]
    fn a_lasting_degrade_equals_the_same_network_in_distribution(
        seed: u32,
        loss in select(&["10%", "40%", "{kind: bursty, rate: 30%, burst: 4}"][..]),
        (duplicate, reorder) in (select(&["0", "60%"][..]), select(&["0", "30%"][..])),
        (execution, start) in (select(&["atomic", "cached", HASTY][..]), select(&["legitimate", "random"][..])),
    ) {
        let links = format!("loss: {loss}, duplicate: {duplicate}, reorder: {reorder}");
        let common = TREE.replace("24", "8").replace("trials: 12", "trials: 300").replace("legitimate", start);
        let cells = run(&format!(
            "{common}seed: {seed}\nexecution: {execution}\ncases:
  network: {{network: {{{links}}}, faults: [corrupt]}}
  fault: {{faults: [{{kind: degrade, at: 0s, {links}}}, corrupt]}}"
        ));
        for metric in [
            "stabilization_time_ms", "containment_time_ms", "fault_gap_ms", "detection_time_ms", "contamination_number",
            "contamination_radius", "moves", "sent", "duplicated", "dropped", "heartbeats", "restored",
        ] {
            // A fault that leaves its victim and the neighbours disabled is never detected.
            if !cells.iter().any(|cell| cell.mean(metric).is_nan()) || metric != "detection_time_ms" {
                cells[1].assert_mean(metric, cells[0].mean(metric), cells[0].standard_error(metric));
            }
        }
    }
}

#[test]
fn an_unnamed_fault_keeps_its_victims_beside_faults_of_other_kinds() {
    let victims = |before: &str| {
        let rows = run(&format!("{TREE}faults: [{before}{{kind: corrupt, at: 1s}}]")).remove(0).rows;
        rows.iter()
            .map(|row| row.episodes.last().map(|last| (last.fault.clone(), last.victims.clone())))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        victims(""),
        victims("{kind: pause, at: 0s, for: 1ms}, {name: early, kind: corrupt, at: 0s}, ")
    );
    assert!(victims("{kind: corrupt, at: 0s}, ").iter().flatten().all(|(name, _)| name == "corrupt-2"));
}

#[test]
fn false_suspicions_are_measured_alike_under_either_kind_of_loss() {
    let cells = run(&format!(
        "{}horizon: 3s\nexecution: {{kind: atomic, detector: {{kind: timeout, heartbeats: 3}}}}
cases: {{network: {{network.loss: 10%}}, fault: {{faults: [{{kind: degrade, at: 0s, loss: 10%}}]}}}}",
        TREE.replace("24", "4").replace("trials: 12", "trials: 200").replace("legitimate", "random")
    ));
    let [network, fault] = [0, 1].map(|cell| {
        let mut times = cells[cell].column("stabilization_time_ms");
        times.retain(|time| !time.is_nan());
        (times.iter().sum::<f64>() / times.len() as f64, times.len())
    });
    assert!(cells[0].mean("false_suspicions") > 1.0 && network.1 > 100 && network.0 < 1000.0, "{network:?}");
    faultgap_tests::assert_near("mean repair time", fault.0, network.0, 0.2);
}
