//! `topology`, `completions` and `schema`. An independent validator checks the schema in `tests/schema`.

use faultgap::Catalogue;
use serde_json::{Value, json};

use crate::sandbox;

#[test]
fn topology_describes_and_draws_a_file_as_a_simple_graph() {
    let sandbox = sandbox();
    sandbox.write("g.txt", "a b\nb <c>&\n<c>& a\nb a\nx y\n");
    let output = sandbox.expect(0, "topology g.txt --json --draw g.svg");
    let found: Value = serde_json::from_str(&output.stdout).unwrap();
    let facts = ["nodes", "edges", "connected", "tree", "ring"].map(|key| &found[key]);
    assert_eq!(json!(facts), json!([5, 4, false, false, false]));
    assert!(output.stderr.starts_with("note: "), "{}", output.stderr);
    assert!(sandbox.read("g.svg").contains("&lt;c&gt;&amp;"));
    assert!(sandbox.expect(0, "topology g.txt").stdout.contains("2 parts"));
}

#[test]
fn topology_takes_the_options_that_its_hints_offer() {
    let sandbox = sandbox();
    sandbox.write("g.txt", "saved today\n0;5;7\n1;5;6\n2;6;7\n");
    sandbox.refuses("topology g.txt --skip 1", "--ends 2,3");
    let options = "--skip 1 --ends 2,3 --separator semicolon --header false --format edge-list";
    assert!(sandbox.expect(0, &format!("topology g.txt {options}")).stdout.contains("ring       yes"));
    sandbox.refuses("topology g.txt --separator semi", "semicolon");
}

#[test]
fn topology_refuses_bad_input_and_never_draws_over_a_graph() {
    let sandbox = sandbox();
    sandbox.write("g.txt", "0 1\n").write("bad.gml", "graph [\n node [ id");
    sandbox.refuses("topology none.gml", "cannot read `none.gml`");
    sandbox.refuses("topology bad.gml", "bad.gml");
    sandbox.expect(2, "topology g.txt --draw g.txt");
    assert_eq!(sandbox.read("g.txt"), "0 1\n");
    sandbox.expect(3, "topology g.txt --draw g.txt/g.svg");
    sandbox.expect(0, "topology g.txt --draw new/g.svg");
}

#[test]
fn completions_know_the_commands_and_their_options() {
    let sandbox = sandbox();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = sandbox.expect(0, &format!("completions {shell}")).stdout;
        assert!(script.contains("validate") && script.contains("shard"), "{shell}");
    }
    sandbox.expect(2, "completions dos");
}

#[test]
fn the_reference_has_every_kind_and_no_dangling_link() {
    let (catalogue, page) = (Catalogue::default(), sandbox().expect(0, "schema --markdown").stdout);
    let protocols = catalogue.protocols.iter().map(|entry| entry.name);
    for name in protocols.chain(catalogue.faults.iter().map(|entry| entry.name)) {
        assert!(page.contains(&format!("\n| `{name}` |")), "{name}");
    }
    let anchor = |title: &str| {
        title.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let titles = page.lines().filter_map(|line| line.split_once("## "));
    let anchors: Vec<String> = titles.map(|(_, title)| anchor(title).to_lowercase()).collect();
    for (target, _) in page.split("](#").skip(1).filter_map(|link| link.split_once(')')) {
        assert_eq!(anchors.iter().filter(|anchor| *anchor == target).count(), 1, "{target}");
    }
}

#[test]
fn the_reference_in_the_docs_is_the_schemas() {
    let written = include_str!("../../docs/reference.md").lines();
    assert!(
        written.eq(Catalogue::default().reference().lines()),
        "docs/reference.md is stale: run `just reference`"
    );
}

#[test]
fn a_log_that_nobody_reads_does_not_stop_the_run() {
    let sandbox = crate::sandbox();
    sandbox.expect(0, "new");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sandbox.command("run scenario.yaml --trials 2 -vv").stderr(writer).output().unwrap();
    assert_eq!(output.status.code(), Some(0));
}

#[test]
fn a_paper_takes_new_labels_and_formulas_without_a_new_run() {
    let scenario =
        "protocol: xu-srimani\ntopology: path\nexecution: central\nsweep: {topology.nodes: [4, 8, 16]}\n";
    let chart = |formula: &str| {
        format!("report: {{charts: [{{x: topology.nodes, y: moves, formulas: [{formula}]}}]}}")
    };
    let sandbox = sandbox();
    sandbox.write("s.yaml", scenario).expect(0, "run s.yaml --trials 3 --seed 5 --out r");
    let edited = "report r --paper p --scenario s.yaml";
    sandbox
        .write("s.yaml", scenario.to_owned() + &chart("100 * diameter + 10 * max_degree + edges - nodes"))
        .expect(0, edited);
    let data = sandbox.read("p/moves.csv");
    let values: Vec<_> = data.lines().skip(1).filter_map(|line| line.rsplit(',').next()).collect();
    assert_eq!(values, ["319", "719", "1519"]);
    sandbox.refuses(edited, "already exists");

    let edited = format!("{edited} --force");
    sandbox
        .write("s.yaml", scenario.replace("path", "star") + &chart("diameter"))
        .refuses(&edited, "other networks");
    sandbox.write("s.yaml", scenario.replace("16", "32")).refuses(&edited, "another sweep");
    sandbox.write("s.yaml", scenario.to_owned() + &chart("diametre")).refuses(&edited, "diameter");
    sandbox.refuses("report r --paper p --force --font s.yaml", "cannot read the font");
}
