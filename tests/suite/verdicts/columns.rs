//! A user's own columns, and what the report says of differences.

use super::{SCORE, SCRIPTED, assert_says, run, with_columns};

#[test]
fn the_name_of_a_column_does_not_change_its_mean() {
    for name in ["undecided", "correct", "finished", "waiting"] {
        let sandbox = with_columns(&format!("{name} = function(nodes) return #nodes end"));
        let found =
            run(&sandbox, 1, &format!("{SCRIPTED}expect: [{{metric: {name}, stat: mean, at_most: 2}}]"));
        assert_eq!(found.json["cells"][0]["metrics"][name]["mean"]["value"], 6.0);
        assert_eq!(
            (&found.json["status"], &found.json["expectations"][0]["observed"]),
            (&"broken".into(), &6.0.into())
        );
        found.all_say(&format!("mean {name} at most 2 at the end"));
        assert_says(&found.junit, r#"<failure type="broken""#);
    }
}

#[test]
fn every_own_column_gets_contrasts_charts_and_a_finding() {
    let constants = ["a", "b", "c"].map(|name| format!("{name} = function() return 1 end,")).concat();
    let sandbox = with_columns(&format!("{constants} outage_ms = {SCORE}"));
    let found =
        run(&sandbox, 0, &format!("{SCRIPTED}cases: {{quick: {{}}, slow: {{protocol.level: 1049}}}}"));
    let contrasts = found.json["contrasts"].as_array().unwrap();
    let contrast = contrasts.iter().find(|contrast| contrast["metric"] == "outage_ms").unwrap();
    assert!((contrast["difference"]["value"].as_f64().unwrap() - 1039.0).abs() < 1e-6);
    assert_says(&found.terminal, "the mean outage is 100 times higher");
    assert_says(&found.markdown, "| Outage | slow against quick | 1.04 s |");
    assert!(sandbox.path("out/charts/outage-ms.svg").exists());
}

#[test]
fn a_change_from_zero_or_below_is_stated_by_its_direction() {
    for (value, direction) in [("nodes[1].options.level - 10", "higher"), ("-nodes[1].score", "lower")] {
        let sandbox = with_columns(&format!("gain = function(nodes) return {value} end"));
        for cells in ["cases: {a: {}, b: {protocol.level: 50}}", "sweep: {protocol.level: [10, 50]}"] {
            let found = run(&sandbox, 0, &format!("{SCRIPTED}{cells}"));
            assert_says(&found.terminal, &format!("the mean value of gain is {direction}"));
        }
    }
}

#[test]
fn a_declaration_is_stored_and_shapes_the_report() {
    let sandbox = with_columns(&format!(
        "load = {{ value = {SCORE}, words = 'load <b>', unit = 'bytes', better = 'lower', taken = 'most' }},
         wait = {{ value = {SCORE}, kind = 'time' }},
         won = {{ value = function() return true end, kind = 'flag', words = 'trials won' }}"
    ));
    let found = run(
        &sandbox,
        0,
        &format!("{SCRIPTED}expect: [{{metric: wait, at_most: 1s}}, {{metric: load, at_most: 11}}]"),
    );
    let manifest: serde_json::Value = serde_json::from_str(&sandbox.read("out/manifest.json")).unwrap();
    let load = manifest["metrics"].as_array().unwrap().iter().find(|metric| metric["name"] == "load");
    let expected = serde_json::json!({
        "name": "load", "words": "load <b>", "kind": "number", "unit": "bytes", "better": "lower", "taken": "most"
    });
    assert_eq!(load, Some(&expected));
    assert_says(&found.terminal, "Load <b> (bytes)");
    assert_says(&found.terminal, "the share of trials won is 100%");
    found.all_say("load at most 11 in every trial");
    assert!(!found.page.contains("oad <b>") && !found.markdown.contains("<b>"));
}

#[test]
fn a_declaration_that_is_wrong_or_belied_is_named() {
    for (code, column, words) in [
        (2, "{ kind = 'count' }", "value"),
        (2, "{ value = print, kind = 'counter' }", "columns.x.kind"),
        (2, "{ value = print, beter = 'lower' }", "better"),
        (2, "{ value = print, kind = 'time', unit = 's' }", "always in ms"),
        (2, "7", "expected a function"),
        (3, "{ value = function() return 2 end, kind = 'flag' }", "true, false or nil"),
        (3, "{ value = function() return 1.5 end, kind = 'count' }", "a whole number"),
        (3, "{ value = function() return 50 end, kind = 'share' }", "from 0 to 1"),
    ] {
        let sandbox = with_columns(&format!("x = {column}"));
        assert_says(&sandbox.write("s.yaml", SCRIPTED).expect(code, "run s.yaml --out out").stderr, words);
    }
}

#[test]
fn cells_with_identical_rows_have_no_effect() {
    let sandbox = with_columns("low = function(nodes) return nodes[1].options.level < 20 end");
    for (cells, words) in [
        ("sweep: {protocol.level: [1, 2, 3]}", "Changing the level has no effect"),
        ("cases: {a: {}, b: {protocol.level: 11}}", "Changing the case has no effect"),
        ("sweep: {protocol.level: [1, 30, 40]}", "The rows are identical with level 30 and 40."),
    ] {
        let found = run(&sandbox, 0, &format!("{SCRIPTED}{cells}"));
        assert_says(&found.terminal, words);
        assert!(!found.terminal.contains("no clear difference between"), "{}", found.terminal);
    }
    let found = run(&sandbox, 0, &format!("{SCRIPTED}sweep: {{protocol.level: [1, 30]}}"));
    assert!(!found.terminal.contains("no effect") && found.json["cells"][1]["same_rows_as"].is_null());
}

#[test]
fn traffic_is_compared_with_its_heartbeats() {
    let sandbox = crate::sandbox();
    let found = run(
        &sandbox,
        0,
        "trials: 10\nprotocol: ring-max\ntopology: {kind: ring, nodes: 6}
cases: {rare: {execution: {kind: atomic, heartbeat: 1s}}, often: {execution: {kind: atomic, heartbeat: 50ms}}}
report: {charts: [{y: sent}]}",
    );
    let mean = |cell: usize, metric: &str| {
        found.json["cells"][cell]["metrics"][metric]["mean"]["value"].as_f64().unwrap()
    };
    let traffic = |cell| mean(cell, "sent") + mean(cell, "heartbeats");
    let contrasts = found.json["contrasts"].as_array().unwrap();
    let contrast = contrasts.iter().find(|contrast| contrast["metric"] == "sent_and_heartbeats").unwrap();
    assert!(mean(1, "heartbeats") > 0.0 && contrasts.iter().all(|contrast| contrast["metric"] != "sent"));
    assert!((contrast["difference"]["value"].as_f64().unwrap() - (traffic(1) - traffic(0))).abs() < 1e-9);
    assert_says(&sandbox.read("out/charts/sent.svg"), "Messages and heartbeats sent");
}

const ONE_FAULT: &str =
    "trials: 8\nprotocol: xu-srimani\ntopology: {kind: path, nodes: 4}\nstart: legitimate\n";

#[test]
fn the_wrappers_columns_do_not_lead() {
    let found = run(
        &crate::sandbox(),
        0,
        &format!("{ONE_FAULT}faults: [corrupt]\nsweep: {{contain: [false, true]}}"),
    );
    assert_says(&found.terminal, "p95");
    assert!(!found.terminal.contains("Bits that"), "{}", found.terminal);
}

#[test]
fn the_interval_of_a_column_of_episodes_has_its_unit() {
    let expect =
        "expect: [{metric: duration_ms, over: episodes, stat: median, confidence: 95%, at_most: 1s}]";
    let found =
        run(&crate::sandbox(), 0, &format!("{ONE_FAULT}faults: [{{kind: pause, for: 70ms}}]\n{expect}"));
    assert_says(&found.markdown, "| 70 ms | 70 ms | 70 ms |");
}
