use faultgap_results::{Chart, ChartKind, Manifest, Scale, Stat};

use crate::campaigns::{Trial, manifest, report, spread_or_contain, star, two_protocols};

fn by_index(trial: &mut Trial) {
    let (size, pace) = (trial.draw(), trial.draw() + trial.draw());
    trial.repaired(1.0 + size * (trial.index % 60) as f64 * 4.0, pace * 20.0 * (1 + trial.index) as f64);
}

const TWELVE: [&str; 12] = [
    "xu-srimani",
    "tree-contained",
    "{kind: tree-contained, threshold: 3}",
    "tree-contained-local",
    "antonoiu-srimani",
    "alvarado-fernandez",
    "spanning-tree",
    "spanning-tree-priority",
    "spanning-tree-contained",
    "persistent-bit",
    "colouring",
    "colouring-superstabilizing",
];

#[test]
fn charts_follow_the_sweep() {
    let losses: (&str, &[&str]) = ("network.loss", &["0", "0.1", "0.3"]);
    let sizes: (&str, &[&str]) = ("topology.nodes", &["16", "64", "256"]);
    let charts = |place: &str, sweep: &[(&str, &[&str])]| {
        let names = report(place, manifest(place, 40, sweep), &[], by_index).charts().join(" ");
        names
            .replace("contamination-number", "spread")
            .replace("stabilization-time-ms", "time")
            .replace(".svg", "")
    };
    assert_eq!(charts("no-sweep", &[]), "spread-ecdf time-ecdf");
    assert_eq!(charts("one-series", &[losses]), "spread-ecdf spread time-ecdf time");
    assert_eq!(charts("twelve-bars", &[("protocol", &TWELVE)]), "spread-ecdf spread time-ecdf time");
    assert_eq!(charts("twelve-series", &[("protocol", &TWELVE), losses]), "spread-ecdf spread time");
    assert_eq!(
        charts("names", &[("protocol", &TWELVE[..2]), ("execution", &["atomic", "cached"])]),
        "spread-ecdf spread time-box time"
    );
    assert_eq!(
        charts("three-axes", &[("protocol", &TWELVE[..2]), sizes, losses]),
        "spread-box spread-heatmap spread time-box time-heatmap time"
    );
}

#[test]
fn a_daemon_is_measured_in_moves() {
    let sweep: [(&str, &[&str]); 2] =
        [("protocol", &TWELVE[..2]), ("topology.nodes", &["8", "32", "128", "512"])];
    let report = report("daemon", manifest("daemon", 50, &sweep), &[], |trial| {
        let moves =
            (trial.number(1) * trial.number(1).sqrt() * (1.0 + trial.draw()) * (1 + trial.index / 4) as f64)
                .round();
        ["moves", "steps", "stabilization_time_ms"].iter().for_each(|metric| trial.set(metric, moves));
    });
    assert_eq!(report.charts(), ["moves-box.svg", "moves.svg"]);
    let chart = report.read("charts/moves.svg");
    assert!(chart.contains("Moves (log scale)") && chart.contains("Network size (nodes, log scale)"));
}

#[test]
fn swept_keys_are_put_in_words() {
    let chart = |place: &str, keys: &[&str], file: &str| {
        let sweep: Vec<(&str, &[&str])> = keys.iter().map(|key| (*key, &["1ms", "2ms", "3ms"][..])).collect();
        report(place, manifest(place, 5, &sweep), &[], by_index).read(&format!("charts/{file}.svg"))
    };
    let lines = chart("words", &["protocol.channel.slot", "protocol.think_time"], "stabilization-time-ms");
    for text in ["Repair time by channel slot", "Channel slot", "think time 2ms"] {
        assert!(lines.contains(&format!(">{text}<")), "{text}");
    }
    let keys = ["faults.0.for", "faults.1.for", "faults.1.at"];
    let tiles = chart("same-words", &keys, "stabilization-time-ms-heatmap");
    assert!(tiles.contains("Repair time by faults.0.for and faults.1.for"), "words must tell keys apart");
}

#[test]
fn messages_are_shown_when_there_is_nothing_else() {
    let report = report("gossip", manifest("gossip", 1, &[]), &[], |trial| {
        [("sent", 6_963_200.0), ("delivered", 6_614_000.0), ("dropped", 348_600.0)]
            .iter()
            .for_each(|(m, v)| trial.set(m, *v));
    });
    assert_eq!(report.charts(), ["messages.svg"]);
    assert!(report.read("charts/messages.svg").contains("6,963,200"));
}

#[test]
fn availability_is_drawn_over_time() {
    let sweep: [(&str, &[&str]); 2] =
        [("protocol", &TWELVE[..2]), ("faults.hit.every", &["50ms", "200ms", "1s"])];
    let manifest = Manifest { window_ms: Some((0.0, 20_000.0)), ..manifest("availability", 50, &sweep) };
    let report = report("availability", manifest, &[], |trial| {
        let (every, repair) = ([50.0, 200.0, 1000.0][trial.index % 3], [1500.0, 150.0][trial.index / 3]);
        let mut lost = 0.0;
        for fault in 0..20 {
            let length = f64::min(trial.draw() * repair, every);
            trial.outage(f64::from(fault) * every, f64::from(fault) * every + length);
            lost += length;
        }
        trial.repaired(20.0, repair);
        trial.set("availability", 1.0 - lost / 20_000.0);
    });
    assert!(report.charts().contains(&"availability-over-time.svg".to_owned()));
    assert!(report.read("summary.md").contains("the output is correct"));
}

#[test]
fn a_scenario_can_name_its_charts() {
    let of = |kind, y: &str| Chart { kind, y: Some(y.into()), ..Chart::default() };
    let mut manifest = two_protocols();
    manifest.report.charts = Some(vec![
        Chart {
            stat: Some(Stat::P95),
            title: Some("The slow tail".into()),
            ..of(ChartKind::Line, "stabilization_time_ms")
        },
        Chart {
            x: Some("protocol".into()),
            y_scale: Some(Scale::Linear),
            ..of(ChartKind::Line, "stabilization_time_ms")
        },
        Chart { y_scale: Some(Scale::Log), ..of(ChartKind::Line, "contamination_number") },
        of(ChartKind::Heatmap, "moves"),
        of(ChartKind::Ecdf, "moves"),
        of(ChartKind::Box, "sent"),
        Chart { kind: ChartKind::Network, ..Chart::default() },
    ]);
    manifest.report.check(&manifest).unwrap();
    let report =
        report("named", manifest, &[star("Five nodes", "router")], |trial| _ = spread_or_contain(trial, 1.0));
    assert_eq!(report.charts().len(), 7);
    let has = |file: &str, text: &str| report.read(&format!("charts/{file}.svg")).contains(text);
    assert!(has("stabilization-time-ms", "The slow tail") && has("stabilization-time-ms", "95th percentile"));
    assert!(has("stabilization-time-ms", "log scale") && !has("stabilization-time-ms-2", "log scale"));
    assert!(has("contamination-number", "log scale") && has("sent-box", "No trial has a value"));
    insta::assert_snapshot!("network-chart", report.read("charts/network.svg"));
}

#[test]
fn odd_numbers_are_drawn_on_the_page() {
    for (index, values) in
        [[0.0, 0.0], [0.0004, 0.000_001], [-3.0, 7.5], [1e15, 1.0], [5.0, 5.0]].iter().enumerate()
    {
        let manifest = manifest("odd", 6, &[("protocol.k", &["0", "1000000"])]);
        let report = report(&format!("odd-{index}"), manifest, &[], |trial| {
            trial.repaired(values[trial.index], values[trial.index])
        });
        for chart in report.charts() {
            let svg = report.read(&format!("charts/{chart}"));
            assert!(
                !svg.contains("NaN") && !svg.contains("inf") && !svg.contains("2147483"),
                "{values:?} {chart}"
            );
        }
    }
}

#[test]
fn a_panel_with_no_values_is_left_out() {
    let mut manifest = manifest(
        "no-values",
        5,
        &[("case", &["struck", "spared"]), ("protocol", &["a", "b"]), ("network.loss", &["0", "0.1"])],
    );
    let chart = Chart { y: Some("contamination_number".into()), ..Chart::default() };
    manifest.report.charts = Some(vec![chart; 2]);
    let report = report("no-values", manifest, &[], |trial| {
        if trial.cell[0] == "struck" {
            by_index(trial);
        }
    });
    let chart = report.read("charts/contamination-number-2.svg");
    assert!(chart.contains(">struck<") && !chart.contains("spared"), "{chart}");
}
