use super::{json, rerun, ring};
use crate::sandbox;

const ONE_FAULT: &str = "start: legitimate\nfaults: [corrupt]\n";

#[test]
fn search_reaches_the_exact_worst_case_with_and_without_the_checker() {
    let sandbox = sandbox();
    let tree = "protocol: xu-srimani\ntopology: {kind: path, nodes: 4}\nexecution: central\n".to_owned();
    for (scenario, metric, worst) in [
        (ring("dijkstra", 5, "central"), "steps", 24),
        (ring("dijkstra", 4, "distributed"), "moves", 17),
        (ring("dijkstra-3", 5, "central"), "steps", 22),
        (ring("dijkstra-4", 6, "synchronous"), "steps", 5),
        (ring("{kind: ring-contained, ids: ordered}", 4, "central") + ONE_FAULT, "moves", 9),
        (ring("{kind: ring-contained, ids: ordered}", 4, "central") + ONE_FAULT, "rounds", 5),
        (tree + "check: {domain: {x: [0, 2]}}", "moves", 11),
    ] {
        sandbox.write("s.yaml", &scenario);
        // Few of the three-state ring's runs are the longest, so it takes more work.
        let budget = if scenario.contains("dijkstra-3") { "1e6" } else { "3e5" };
        let unaided = format!("--set limits.states=1 --budget {budget}");
        for (options, method) in [("", "exhaustive"), (&unaided, "guided")] {
            let found = json(&sandbox, 0, &format!("search s.yaml --maximize {metric} {options}"));
            assert_eq!((&found["best"], &found["method"]), (&worst.into(), &method.into()), "{scenario}");
            assert_eq!(rerun(&sandbox, 0, &found["file"])(metric), worst.to_string());
        }
    }
}

#[test]
fn search_finds_the_worst_case_of_a_ring_that_is_too_large_to_check() {
    let (sandbox, nodes, budget) = match super::optimized() {
        Some(sandbox) => (sandbox, 12, ""),
        None => (sandbox(), 6, "--budget 2e6 --set limits.states=1"),
    };
    sandbox.write("s.yaml", ring("dijkstra", nodes, "central"));
    let best =
        json(&sandbox, 0, &format!("search s.yaml --maximize steps {budget}"))["best"].as_f64().unwrap();
    assert_eq!(best, f64::from(3 * nodes * (nodes - 1) / 2 - nodes - 1));
}

#[test]
fn search_finds_a_run_that_never_ends() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", ring("{kind: dijkstra, k: 4}", 20, "central") + "horizon: 5s");
    let found = json(&sandbox, 0, "search s.yaml --maximize steps --budget 3e5");
    assert_eq!((&found["best"], &found["censored"]), (&5000.into(), &true.into()));
}

#[test]
fn search_gives_the_same_scenario_with_any_number_of_jobs() {
    let sandbox = sandbox();
    let tree = "protocol: xu-srimani\ntopology: {kind: random-tree, nodes: 14}\n".to_owned() + ONE_FAULT;
    for (execution, method) in [("central", "guided"), ("atomic", "sampled")] {
        sandbox.write("s.yaml", format!("{tree}execution: {execution}\nlimits: {{states: 1}}"));
        let [one, three] = [1, 3].map(|jobs| {
            let options = format!("--budget 2e5 --jobs {jobs} --out {jobs}.yaml --force");
            let found = json(&sandbox, 0, &format!("search s.yaml --maximize moves {options}"));
            assert_eq!(found["method"], method);
            assert_eq!(rerun(&sandbox, 0, &found["file"])("moves"), found["best"].to_string());
            sandbox.read(&format!("{jobs}.yaml"))
        });
        assert_eq!(one, three);
    }
}

#[test]
fn search_refuses_a_metric_that_it_could_not_measure() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", ring("dijkstra", 4, "central"));
    assert!(sandbox.expect(2, "search s.yaml --maximize step").stderr.contains("did you mean `steps`"));
    assert!(
        sandbox.expect(2, "search s.yaml --maximize contamination_number").stderr.contains("needs a fault")
    );
}

#[test]
fn one_draw_of_identifiers_gives_no_exact_worst_case() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", ring("ring-max", 3, "central") + ONE_FAULT);
    for (ids, method) in [("random", "guided"), ("ordered", "exhaustive")] {
        let arguments = format!("search s.yaml --maximize moves --budget 2e5 --set protocol.ids={ids}");
        assert_eq!(json(&sandbox, 0, &arguments)["method"], method);
    }
}

#[test]
fn cells_may_have_different_faults() {
    let sandbox = sandbox();
    let cases = "cases: {none: {}, one: {faults: [corrupt]}}";
    sandbox.write("s.yaml", format!("protocol: xu-srimani\ntopology: {{kind: path, nodes: 4}}\n{cases}"));
    let found = json(&sandbox, 0, "search s.yaml --maximize moves --budget 1e4");
    assert_eq!(found["cells"].as_array().unwrap().len(), 2);
}

#[test]
fn the_files_that_a_script_reads_come_along() {
    let sandbox = sandbox();
    let script = include_str!("../../../plugins/scripts/loss-trace.luau");
    let script = script.replace(r#"type = "file""#, r#"type = "file", default = "usual.txt""#);
    sandbox.write("in/loss.luau", script).write("in/losses.txt", "0001").write("in/usual.txt", "001");
    for option in [", trace: losses.txt", ""] {
        // One node is only spelt as the file is.
        let network = "protocol: xu-srimani\ntopology: {kind: edges, edges: [[a, b], [b, losses.txt]]}";
        sandbox.write(
            "in/s.yaml",
            format!("{network}\nfaults: [{{kind: script, path: loss.luau, at: 0s{option}}}]"),
        );
        let found = json(&sandbox, 0, "search in/s.yaml --maximize dropped --budget 1e4");
        assert!(sandbox.read(found["file"].as_str().unwrap()).contains("[b, losses.txt]"));
        assert_eq!(rerun(&sandbox, 0, &found["file"])("dropped"), found["best"].to_string());
    }
}
