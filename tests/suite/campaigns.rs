//! Sweeps, pairing, overrides and exit statuses.

use faultgap::{Catalogue, Document};
use faultgap_campaign::Plan;
use faultgap_tests::{plan, refusal, run};

const HEADLINE: &str = include_str!("../../scenarios/containment-under-loss.yaml");
const SMALL: &str = "--trials 40 --set topology.nodes=24";

#[test]
fn any_number_of_jobs_gives_the_same_bytes() {
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", HEADLINE);
    for jobs in [1, 2, 7] {
        sandbox.expect(0, &format!("run s.yaml {SMALL} --jobs {jobs} --out {jobs}"));
        for file in ["trials.csv", "episodes.csv", "summary.json", "summary.md", "report.html", "junit.xml"] {
            assert!(sandbox.read(&format!("{jobs}/{file}")) == sandbox.read(&format!("1/{file}")), "{file}");
        }
    }
}

/// A change to these snapshots is a change to what a seed gives: raise `RESULTS_VERSION` with it.
#[test]
fn the_headline_summary_is_as_recorded() {
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", HEADLINE);
    insta::assert_snapshot!("terminal", sandbox.expect(0, &format!("run s.yaml {SMALL}")).stdout);
    let summary = sandbox.read("reports/containment-under-loss/summary.md");
    insta::assert_snapshot!("summary", summary);
    sandbox.write("reports/containment-under-loss/summary.md", "");
    sandbox.expect(0, "report reports/containment-under-loss");
    assert_eq!(sandbox.read("reports/containment-under-loss/summary.md"), summary);
}

#[test]
fn more_cells_or_trials_change_no_row() {
    let base = "protocol: xu-srimani\ntopology: {kind: random-tree, nodes: 12}\nstart: legitimate\nfaults: [corrupt]\n";
    let alone = run(&format!("{base}trials: 5\nnetwork: {{loss: 0.3}}"));
    let among = run(&format!(
        "{base}trials: 9\nsweep: {{protocol: [tree-contained, xu-srimani], network.loss: [0, 30%]}}"
    ));
    for (replicate, row) in alone[0].rows.iter().enumerate() {
        assert_eq!(format!("{:?}", row.values), format!("{:?}", among[3].rows[replicate].values));
        assert!(among.iter().all(|cell| cell.rows[replicate].episodes[0].victims == row.episodes[0].victims));
    }
}

#[test]
fn cases_cross_the_sweep_and_parents_go_before_children() {
    let plan = plan(
        "
        protocol: xu-srimani
        cases:
          small: {topology.nodes: 1_0}
          large: {topology.nodes: 2e1, seed: 5}
        sweep:
          topology: [{kind: path}, {kind: star, nodes: 3}]
          network.loss: [30%]
        expect:
          - {metric: stabilization_time_ms, at_most: 2s, where: {topology: star, seed: 5}}
          - {metric: settled, stat: mean, at_least: 99%, where: {case: [small, large], topology: path}}",
    );
    assert_eq!(plan.manifest.axes, ["case", "topology", "network.loss"]);
    assert_eq!(plan.manifest.cells[0], ["small", "path", "0.3"]);
    assert_eq!(plan.manifest.cells[3], ["large", "star", "0.3"]);
    assert_eq!(plan.cells.iter().map(|cell| cell.source.node_count()).collect::<Vec<_>>(), [10, 10, 20, 20]);
    let [time, share] = &plan.manifest.expectations[..] else { panic!() };
    assert_eq!((time.at_most, &time.cells[..]), (Some(2000.0), &[3][..]));
    assert_eq!((share.at_least, &share.cells[..]), (Some(0.99), &[0, 2][..]));
}

#[test]
fn no_label_spells_out_what_a_deeper_key_replaces() {
    let swept = |more: &str| {
        format!("protocol: max-gossip\nhorizon: 1s\nsweep:\n  topology: [{{kind: star, nodes: 3}}, {more}")
    };
    let labels = |more: &str| plan(&swept(more)).manifest.cells.concat().join("; ");
    assert_eq!(labels("path]\n  topology.nodes: [5]"), "star; 5; path; 5");
    assert_eq!(labels("]\ncases: {a: {}, b: {topology.nodes: 5}}"), "a; {kind: star, nodes: 3}; b; star");
    assert_eq!(labels("]\ncases: {a: {topology.kind: ring}}"), "a; {kind: ring, nodes: 3}");
    let error = refusal(&swept("{kind: star, nodes: 4}]\ncases: {a: {topology.nodes: 5}}"));
    assert!(error.starts_with("test.yaml:5:13: topology.nodes: makes values of the swept key"), "{error}");
}

#[test]
fn set_reaches_the_dotted_keys_of_cases_and_expectations() {
    let scenario = "
        protocol: xu-srimani
        topology: path
        cases: {a: {topology.nodes: 5}}
        sweep: {network.loss: [0, 10%]}
        expect: [{metric: settled, equals: 1, where: {network.loss: 0}}]";
    let document = Document::from_text("s.yaml", scenario, ".").and_then(|document| {
        document.set("cases.a.topology.nodes=7")?.set("expect.0.where.network.loss=10%")
    });
    let plan = Plan::new(&document.unwrap(), &Catalogue::default()).unwrap();
    assert_eq!(plan.cells[0].source.node_count(), 7);
    assert_eq!(plan.manifest.expectations[0].cells, [1]);
}

#[test]
fn set_on_a_swept_key_replaces_its_axis() {
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", HEADLINE);
    let plan = sandbox.expect(0, "validate s.yaml --set network.loss=20% --set protocol.threshold=3").stdout;
    assert!(
        plan.contains("2 cells") && plan.contains("loss: 0.2\n") && plan.contains("threshold: 3"),
        "{plan}"
    );
    assert!(plan.contains("horizon: 1h") && plan.contains("heartbeat: 100ms"), "{plan}");
}

#[test]
fn set_below_a_swept_key_keeps_the_labels_true() {
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", HEADLINE.replace("[0, 10%, 30%, 50%]", "[{kind: bursty, rate: 10%, burst: 2}]"));
    sandbox.refuses("validate s.yaml --set protocol.kind=xu-srimani", "the same");
    sandbox.expect(0, &format!("run s.yaml {SMALL} --set network.loss.rate=20% --out out"));
    assert!(sandbox.read("out/trials.csv").contains("rate: 0.2,"));
}

#[test]
fn the_exit_status_says_how_it_went() {
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", HEADLINE);
    sandbox.expect(1, &format!("run s.yaml {SMALL} --set expect.1.where.protocol=xu-srimani"));
    sandbox.expect(1, &format!("run s.yaml {SMALL} --set horizon=101ms"));
    sandbox.expect(2, &format!("run s.yaml {SMALL} --set expect.0.metric=availability"));
    sandbox.expect(3, &format!("run s.yaml {SMALL} --set limits.events=10"));
    assert!(sandbox.read("reports/containment-under-loss/trials.csv").contains(",limit,"));
    assert!(sandbox.expect(0, &format!("run s.yaml {SMALL} -v")).stderr.contains("planned"));
}

#[test]
fn a_closed_pipe_gives_a_plain_message() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = faultgap_tests::Output::of(crate::sandbox().command("list").stdout(writer));
    assert_eq!(
        (output.code, output.stderr.trim()),
        (3, "error: cannot print the output: the pipe was closed")
    );
}

#[test]
fn files_as_people_save_them_give_the_same_rows() {
    let clean = "trials: 10\nprotocol: xu-srimani\ntopology: {kind: file, path: g.txt}\nnetwork: {latency: 1.5ms, loss: 0.05}
faults: [{kind: corrupt, at: 1s}, {kind: corrupt, at: 2s}, {kind: corrupt, at: 2s, scope: state}]\n";
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let merged = "faults: [&a {kind: corrupt, at: 1s}, &b {<<: *a, at: 2s}, {<<: *b, scope: state}]";
    let sandbox = crate::sandbox();
    sandbox.write("in/g.txt", "0 1\n1 2\n").write("in/mes réseaux/g é.txt", "0 1\n1 2\n");
    let rows = |bytes: &[u8]| {
        sandbox.write("in/s.yaml", bytes).expect(0, "run in/s.yaml");
        sandbox.read("reports/s/trials.csv")
    };
    let expected = rows(clean.as_bytes());
    assert_eq!(rows(&utf16(&clean.replace('\n', "\r\n"))), expected);
    for variant in [
        format!("\u{feff}---\n{clean}"),
        clean.replace("10", "'1e1'").replace("0.05", "5 %").replace("1.5ms", "1_500 µs"),
        clean.replace("g.txt", "mes réseaux/g é.txt"),
        clean.replace(clean.lines().last().unwrap(), merged),
    ] {
        assert_eq!(rows(variant.as_bytes()), expected, "{variant}");
    }
}

#[test]
fn a_trial_that_ends_unrepaired_at_its_stop_leaves_the_mean_time_unknown() {
    let sandbox = crate::sandbox();
    let expect = "expect: [{metric: stabilization_time_ms, stat: mean, at_most: 1h}]";
    sandbox.write(
        "s.yaml",
        format!(
            "protocol: xu-srimani\ntopology: {{kind: path, nodes: 8}}\ntrials: 30\nstop: horizon\n{expect}"
        ),
    );
    sandbox.expect(0, "run s.yaml --set horizon=5s");
    sandbox.expect(1, "run s.yaml --set horizon=200ms");
    let summary: serde_json::Value = serde_json::from_str(&sandbox.read("reports/s/summary.json")).unwrap();
    let censored = summary["cells"][0]["metrics"]["stabilization_time_ms"]["censored"].as_u64().unwrap();
    assert!((1..30).contains(&censored), "{censored}");
}

#[test]
fn a_graph_file_sets_its_links_and_no_setting_is_silently_overruled() {
    let sandbox = crate::sandbox();
    sandbox.write(
        "g.gml",
        "graph [ node [ id 4 ] node [ id 9 ] edge [ source 4 target 9 latency \"2 s\" packet_loss 0 ] ]",
    );
    let expect = "expect: [{metric: delivered, equals: 200}, {metric: in_flight, equals: 400}]";
    sandbox.write(
        "s.yaml",
        format!(
            "protocol: max-gossip\ntopology: {{kind: file, path: g.gml}}\nhorizon: 3s\ntrials: 2\n{expect}"
        ),
    );
    sandbox.expect(0, "run s.yaml");
    sandbox.refuses("run s.yaml --set network.loss=5%", "loss: ignore");
    sandbox.expect(1, "run s.yaml --set network.loss=5% --set topology.loss=ignore");
}

#[test]
fn wrong_or_missing_results_show_in_the_report_and_fail_the_gates() {
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", "trials: 40\nprotocol: chain-compute\n");
    sandbox.expect(0, "run s.yaml --out good");
    assert!(
        sandbox
            .expect(0, "run s.yaml --set network.corrupt=40% --out bad")
            .stdout
            .to_lowercase()
            .contains("correct")
    );
    sandbox.expect(1, "compare good bad");
    sandbox.expect(2, "compare good bad --markdown good/trials.csv");

    let program = "{kind: group-program, operands: [3, 1, 4, 1, 5], program: [{kind: fold, operation: add}]}";
    sandbox.write("p.yaml", format!("protocol: {program}\nexpect: [{{metric: result, at_least: 0}}]"));
    sandbox.expect(0, "run p.yaml");
    sandbox.expect(1, "run p.yaml --set network.loss=30%");
}
