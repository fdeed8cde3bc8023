//! Manifests of earlier formats, brought up to the present one as they are read. Their tables need no change.

use faultgap_metrics::{EVENTS, MEAN_LATENESS, Metric, OF_EPISODES, OF_TRIALS};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::manifest::FORMAT;

const NOTE: &str = "These rows were made by faultgap 0.1, which did not count missed strikes, and set `settled` to 1 \
                    in every trial with `stop: horizon`.";

/// In format 1 the added columns follow `events`. These came from the execution, and the others from the protocol.
const OF_EXECUTIONS: [&str; 5] =
    ["attempts", "forged_echoes", "false_suspicions", "wrong_moves", "schedule_misses"];

#[derive(Deserialize)]
struct Format1 {
    metrics: Vec<String>,
    episode_metrics: Vec<String>,
    scenario: String,
}

/// Format 1 had only the names of its columns.
pub(super) fn from_format_1(text: &str) -> serde_json::Result<Value> {
    let (old, mut manifest): (Format1, Value) = (serde_json::from_str(text)?, serde_json::from_str(text)?);
    let added = old.metrics.iter().skip_while(|name| *name != EVENTS.name).skip(1);
    let of_protocols: Vec<&String> = added.filter(|name| !OF_EXECUTIONS.contains(&name.as_str())).collect();
    // A script may have used a built-in protocol's name for something else.
    let has_scripts = old.scenario.contains("kind: script");
    let declare = |name: &String| match of_protocols.contains(&name) {
        true if has_scripts => Metric::undeclared(name),
        true => built_in(name),
        false => standard(name),
    };
    manifest["format"] = json!(FORMAT);
    manifest["metrics"] = json!(old.metrics.iter().map(declare).collect::<Vec<_>>());
    manifest["episode_metrics"] =
        json!(old.episode_metrics.iter().map(|name| standard(name)).collect::<Vec<_>>());
    manifest["protocol_metrics"] = json!(of_protocols);
    manifest["ongoing"] = json!([]);
    manifest["notes"] = json!([NOTE]);
    Ok(manifest)
}

fn standard(name: &str) -> Metric {
    let mut known = OF_TRIALS.iter().chain(OF_EPISODES).copied().chain([&MEAN_LATENESS]);
    known.find(|metric| metric.name == name).map_or_else(|| built_in(name), |metric| *metric)
}

/// What the columns of the built-in protocols and executions of release 0.1.0 meant.
fn built_in(name: &str) -> Metric {
    let plain @ Metric { name, words, .. } = Metric::undeclared(name);
    let (flag, count) = (Metric::flag(name, words), Metric::count(name, words));
    match name {
        "correct" => Metric::flag(name, "correct results").higher_is_better(),
        "finished" => Metric::flag(name, "programs finished").higher_is_better(),
        "no_winner" | "two_winners" | "wrong_winner" | "deceived" | "undecided" => flag.lower_is_better(),
        "completion_time_ms" | "longest_wait_ms" | "max_lateness_ms" => {
            Metric::time(name, words).lower_is_better()
        }
        "informed" => Metric::count(name, "nodes informed").at_the_end().higher_is_better(),
        "uses" | "fewest_uses" | "fewest_grants" | "connected" => count.higher_is_better(),
        "most_privileges" | "adjustment" | "passage_violations" | "timeouts" | "clashes" | "overtaken"
        | "contests" | "collisions" | "packets" => count.lower_is_better(),
        _ if OF_EXECUTIONS.contains(&name) => count.lower_is_better(),
        _ => plain,
    }
}
