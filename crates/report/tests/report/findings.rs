//! Each campaign here is built so that one thing is true of it, and its finding must say just that.

use crate::campaigns::{Report, manifest, report};

const LOSSES: (&str, &[&str]) = ("network.loss", &["0", "0.1", "0.2", "0.3"]);

#[track_caller]
fn assert_says(report: &Report, words: &str) {
    let text = report.read("summary.md");
    assert!(text.contains(words), "{text}");
}

#[test]
fn a_difference_is_given_with_its_protocol_and_its_place() {
    let report =
        report("places", manifest("places", 40, &[("protocol", &["a", "b"]), LOSSES]), &[], |trial| {
            let factor = if trial.cell[0] == "b" && trial.number(1) > 0.05 { 4.0 } else { 1.0 };
            let time = factor * (100.0 + trial.draw());
            trial.repaired(1.0, time);
        });
    assert_says(&report, "With both protocols, exactly 1 of 256 nodes changes in every trial.");
    assert_says(&report, "With b rather than a, the mean repair time is 4 times higher at loss 10% to 30%.");
    assert_says(&report, "at 30% rather than 0%, the median repair time is 4 times higher for b.");
    assert_says(&report, "Changing the protocol has no effect at loss 0%");
}

#[test]
fn equals_are_not_ranked() {
    let cases: (&str, &[&str]) = ("case", &["a", "b", "c", "d", "e", "f"]);
    let run = |place: &str, times: [f64; 6]| {
        report(place, manifest(place, 30, &[cases]), &[], |trial| {
            let time = times[trial.index] + 10.0 * trial.draw();
            trial.repaired(1.0, time);
        })
    };
    let alike = run("alike", [100.0, 100.0, 100.0, 100.1, 100.2, 100.5]);
    assert_says(&alike, "with no clear difference among the 6 cases");
    assert!(!alike.read("summary.md").contains("lowest"));
    let tied = run("tied", [100.0, 300.0, 100.0, 200.0, 900.0, 200.0]);
    assert_says(&tied, "the median repair time is lowest with a and c (");
    assert_says(&tied, "and highest with e (");
}

#[test]
fn a_failure_to_stabilize_comes_first() {
    let report = report("unstable", manifest("unstable", 10, &[LOSSES]), &[], |trial| {
        trial.repaired(1.0, 5.0);
        if trial.index == 3 {
            trial.censor();
        }
    });
    assert_says(
        &report,
        "\n\n- The network did not stabilize before the horizon in all 10 trials at loss 30%.",
    );
}

#[test]
fn what_is_warned_of_is_in_the_table_and_among_the_worst() {
    let report = report("lacking", manifest("lacking", 10, &[LOSSES]), &[], |trial| {
        trial.repaired(1.0, if [23, 27].contains(&trial.id()) { f64::NAN } else { 5.0 });
    });
    assert_says(&report, "2 of 40 trials ended with no value for repair time");
    assert_says(&report, "| No repair time |");
    assert_says(&report, "| **2 of 10** |");
    let page = report.read("report.html");
    assert!(page.contains(
        r#"No repair time</td><td class="t">loss 20%</td><td class="t"><code>faultgap replay . --trial 23<"#
    ));
    assert!(!page.contains("Censored"));
}

#[test]
fn a_scenario_chooses_its_columns_and_their_words() {
    let mut manifest = manifest("chosen", 10, &[("protocol", &["a", "b"]), LOSSES]);
    manifest.report.columns = Some(vec!["events".into(), "moves".into()]);
    let labels = [("events", "work"), ("network.loss", "p"), ("b", "ours"), ("network.loss=0", "none")];
    manifest.report.labels = labels.map(|(name, label)| (name.into(), label.into())).into();
    manifest.report.check(&manifest).unwrap();
    let report = report("chosen", manifest, &[], |trial| {
        let events = (1 + trial.index / 4) as f64 * (100.0 + (trial.draw() * 3.0).round());
        trial.repaired(1.0, 5.0);
        trial.set("events", events);
    });
    assert_says(&report, "| Protocol | p | work, mean | Moves, mean | p95 |\n");
    assert_says(&report, "| ours | none |");
    assert_says(&report, "With ours rather than a, the mean value of work is 2 times higher.");
    let chart = report.read("charts/events.svg");
    assert!([">work<", ">p<", ">ours<"].iter().all(|text| chart.contains(text)), "{chart}");
}

#[test]
fn swept_faults_go_by_their_names_if_those_tell_them_apart() {
    let rows = |place: &str, faults: &[&str]| {
        report(place, manifest(place, 2, &[("faults", faults)]), &[], |trial| trial.repaired(1.0, 5.0))
    };
    let named = rows("named-faults", &["[]", "[{name: a blow, kind: crash, at: 1s}, corrupt]"]);
    assert_says(&named, "| no fault |");
    assert_says(&named, "| a blow + corrupt |");
    assert_says(&rows("alike-faults", &["[{kind: crash, at: 1s}]", "[{kind: crash, at: 2s}]"]), "at: 2s");
}

#[test]
fn a_mean_that_goes_against_the_median_says_so() {
    let report = report("tail", manifest("tail", 200, &[("protocol", &["a", "b"])]), &[], |trial| {
        let is_in_tail = trial.draw() < 0.3;
        trial.repaired(
            1.0,
            if trial.index == 1 {
                20.0
            } else if is_in_tail {
                200.0
            } else {
                10.0
            },
        );
    });
    assert_says(&report, "times lower (though the median is higher).");
}

#[test]
fn three_keys_get_one_metric_each_and_seeds_get_none() {
    let sweep = [("protocol", &["a", "b"][..]), ("seed", &["1", "2"]), LOSSES];
    let report = report("brief", manifest("brief", 20, &sweep), &[], |trial| {
        let size = (1.0 + 10.0 * trial.number(2)) * (20.0 + trial.draw());
        trial.repaired(size, 3.0 * size);
    });
    assert_says(&report, "at 30% rather than 0%, the mean number of nodes changed is 4 times higher.");
    assert!(!report.read("summary.md").contains("With seed"));
}

#[test]
fn the_rates_of_a_sweep_have_one_unit() {
    let rows = |key: &str| {
        report(key, manifest("rates", 2, &[(key, &["0.5", "2"])]), &[], |trial| trial.repaired(1.0, 5.0))
    };
    ["| 50% |", "| 200% |"].iter().for_each(|row| assert_says(&rows("faults.0.rate"), row));
    assert_says(&rows("protocol.rate"), "| 0.5 |");
}
