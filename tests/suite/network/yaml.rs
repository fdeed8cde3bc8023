//! YAML means what it says: merges, the spelling of ids, and long lists in many cells.

use faultgap::{Catalogue, Document};
use faultgap_campaign::Plan;
use faultgap_settings::inline;
use faultgap_tests::{plan, refusal, run_plan};

#[test]
fn a_merge_takes_in_the_merges_of_what_it_merges() {
    let plan = plan(
        "
protocol: xu-srimani
topology: {kind: path, nodes: 6}
network:
  links:
    - &slow {between: [0, 1], latency: 80ms, duplicate: 2%}
    - &lossy {between: [1, 2], loss: 30%, latency: 1ms}
    - &first {<<: *slow, between: [2, 3], duplicate: 1%}
    - &second {<<: *lossy, between: [3, 4], fifo: true}
    - {<<: [*first, *second], between: [4, 5]}",
    );
    let last = inline(&plan.cells[0].resolved["network"]["links"][4]);
    assert_eq!(last, "{between: [4, 5], latency: 80ms, loss: 0.3, duplicate: 0.01, fifo: true}");
}

const LOOKALIKES: &str = "
trials: 1
protocol: spanning-tree
topology: {kind: edges, edges: [[1.1, 1.10], [1.10, 1e1], [1e1, 10], [10, 0xa], [0xa, 1.0], [1.0, 1]]}
start: legitimate
faults: [{kind: corrupt, nodes: [1.10]}]
";

fn victims(plan: &Plan) -> Vec<String> {
    run_plan(plan).iter().map(|cell| cell.rows[0].episodes[0].victims.clone()).collect()
}

#[test]
fn an_id_keeps_its_spelling() {
    assert_eq!(plan(LOOKALIKES).cells[0].graph(0).node_count(), 7);
    assert_eq!(victims(&plan(LOOKALIKES)), ["1.10"]);

    let document =
        Document::from_text("test.yaml", LOOKALIKES, "").unwrap().set("faults.0.nodes=[0xa]").unwrap();
    assert_eq!(victims(&Plan::new(&document, &Catalogue::default()).unwrap()), ["0xa"]);

    let swept = plan(&format!(
        "{LOOKALIKES}sweep: {{faults.0.nodes.0: [1.1, 1.10, 1e1, 10], network.loss: [0.10]}}
expect: [{{metric: settled, equals: 1, where: {{faults.0.nodes.0: 1.10, network.loss: 10%}}}}]"
    ));
    assert_eq!(victims(&swept), ["1.1", "1.10", "1e1", "10"]);
    assert_eq!(swept.manifest.cells[1..3], [["1.10", "0.1"], ["1e1", "0.1"]]);
    assert_eq!(swept.manifest.expectations[0].cells, [1]);
    assert!(refusal(&format!("{LOOKALIKES}sweep: {{network.loss: [0.1, 0.10]}}")).contains("twice"));
}

#[test]
fn a_long_list_of_links_is_kept_once_for_all_cells() {
    let entry = |node: u32| format!("  - {{between: [{node}, {}], loss: {}e-6}}\n", node + 1, node + 1);
    let values = |unit: &str| (1..=8).map(|n| format!("{n}{unit}")).collect::<Vec<_>>().join(", ");
    let yaml = format!(
        "protocol: max-gossip\nhorizon: 1s\ntopology: {{kind: path, nodes: 3001}}\nnetwork:\n  links:\n{}\
         sweep: {{network.latency: [{}], network.links.7.loss: [{}]}}",
        (0..3000).map(entry).collect::<String>(),
        values("ms"),
        values("%"),
    );
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", &yaml);
    // A copy for each cell would take more than twice this.
    let output = sandbox.run_capped("ulimit -d 250000", "validate s.yaml");
    assert!(output.code == 0 && output.stdout.len() < 4 * yaml.len(), "{:.300}", output.stderr);
}

#[test]
fn a_key_that_is_repeated_inside_a_list_is_found() {
    let refusal = refusal("protocol: xu-srimani\nfaults:\n  - corrupt\n  - {kind: crash, at: 1s, at: 2s}");
    assert!(refusal.contains(":4:27: faults.1.at: duplicate key"), "{refusal}");
}

#[test]
fn a_label_for_a_dotted_key_can_be_set() {
    let text = "{protocol: xu-srimani, topology: {kind: path, nodes: 3}, sweep: {network.loss: [0, 1%]}}";
    let document = Document::from_text("s", text, ".").unwrap().set("report.labels.network.loss=p").unwrap();
    let plan = Plan::new(&document, &Catalogue::default()).unwrap();
    assert_eq!(plan.manifest.report.labels["network.loss"], "p");
}
