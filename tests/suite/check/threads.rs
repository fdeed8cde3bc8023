//! Spaces that are large enough for several threads to race in.

use super::json;
use crate::sandbox;

/// Counters that pass their start values, so that the rows outgrow their room while threads are at work.
/// `more` is a further rule for a node that has counted to the top.
fn counters(more: &str) -> String {
    format!(
        "local faultgap = require('./faultgap')
        return faultgap.protocol({{
            api = 1, variables = {{{{name = 'n', domain = 'open'}}}},
            rule = function(me: any, neighbours: any): (string?, any)
                if me.n < 15 then return 'count', {{n = me.n + 1}} end
                {more}
                return nil, nil
            end,
            legitimate = function(me: any): boolean return me.n == 15 end,
        }})"
    )
}

#[test]
fn threads_change_neither_a_verdict_nor_a_counterexample() {
    let sandbox = sandbox();
    let scenario =
        "protocol: {kind: script, path: s.luau}\ntopology: {kind: path, nodes: 4}\nexecution: central";
    sandbox.write("s.yaml", format!("{scenario}\ncheck: {{domain: {{n: [0, 11]}}}}"));
    let cycle = "if me.index == 0 and neighbours[1].n == 14 then return 'back', {n = 13} end";
    for (more, code) in [("", 0), (cycle, 1)] {
        sandbox.write("s.luau", counters(more));
        let [one, three] = [1, 3].map(|jobs| {
            json(&sandbox, code, &format!("check s.yaml --out found.yaml --force --jobs {jobs}"))
        });
        assert_eq!(one, three);
        assert_eq!([&one["configurations"], &one["explored"]], [12_u32.pow(4), 16_u32.pow(4)]);
        if code == 0 {
            assert_eq!(
                [&one["worst_steps"], &one["worst_rounds"], &one["transitions"]],
                [60, 15, 4 * 15 * 16_u32.pow(3)]
            );
        }
    }
}
