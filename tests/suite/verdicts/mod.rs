//! What reports, summaries and exit codes make of a campaign's rows.

mod columns;
mod comparing;
mod expectations;

use faultgap_tests::Sandbox;
use serde_json::Value as Json;

/// What each output of one run says.
struct Outputs {
    /// On one line.
    terminal: String,
    page: String,
    markdown: String,
    junit: String,
    json: Json,
}

/// Runs `yaml` into the folder `out`. The run must exit with `code`.
#[track_caller]
fn run(sandbox: &Sandbox, code: i32, yaml: &str) -> Outputs {
    let stdout = sandbox.write("s.yaml", yaml).expect(code, "run s.yaml --out out").stdout;
    let [page, markdown, junit, json] = ["report.html", "summary.md", "junit.xml", "summary.json"]
        .map(|file| sandbox.read(&format!("out/{file}")));
    Outputs { terminal: one_line(&stdout), page, markdown, junit, json: serde_json::from_str(&json).unwrap() }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "expected `{words}` in: {text}");
}

impl Outputs {
    /// Every output that people read has these words.
    #[track_caller]
    fn all_say(&self, words: &str) {
        for text in [&self.terminal, &self.page, &self.markdown, &self.junit] {
            assert_says(text, words);
        }
    }
}

/// A sandbox with `p.luau`: a process that greets its neighbours, has the option `level`, and these `columns`.
fn with_columns(columns: &str) -> Sandbox {
    let sandbox = crate::sandbox();
    sandbox.write(
        "p.luau",
        format!(
            "return require('./faultgap').process({{
                api = 1,
                options = {{ level = {{ type = 'integer', default = 10 }} }},
                start = function(node) node:broadcast() node.score = node.options.level + math.random() end,
                columns = {{ {columns} }},
            }})"
        ),
    );
    sandbox
}

const SCRIPTED: &str =
    "trials: 30\nprotocol: {kind: script, path: p.luau}\ntopology: {kind: ring, nodes: 6}\n";
const SCORE: &str = "function(nodes) return nodes[1].score end";
