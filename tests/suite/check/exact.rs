//! The table of exact values in `exact.txt`.

use std::sync::Mutex;

use serde_json::Value;

use crate::sandbox;

#[test]
fn every_exact_value_comes_out() {
    // A check uses one core. The slowest lines come last in the table, so they are taken first.
    let lines = include_str!("exact.txt").lines().filter(|line| line.contains('|') && !line.starts_with('#'));
    let left = Mutex::new(Vec::from_iter(lines));
    let take = || left.lock().unwrap().pop();
    std::thread::scope(|scope| _ = [(); 2].map(|()| scope.spawn(|| check(std::iter::from_fn(take)))));
}

fn check(lines: impl Iterator<Item = &'static str>) {
    let (sandbox, is_optimized) =
        super::optimized().map_or_else(|| (sandbox(), false), |sandbox| (sandbox, true));
    let mut wrong = Vec::new();
    for line in lines.filter(|line| is_optimized || !line.starts_with('+')) {
        let columns: Vec<&str> = line.trim_start_matches('+').split('|').map(str::trim).collect();
        let [protocol, topology, daemons, settings, keys] = columns[..] else { panic!("{line}") };
        let (shape, sizes) = topology.split_once(' ').unwrap();
        let cases = sizes.split(' ').flat_map(|nodes| daemons.split(' ').map(move |daemon| (nodes, daemon)));
        let option =
            |word: &str| if word.starts_with("--") { word.to_owned() } else { format!("--set {word}") };
        let options = settings.split_whitespace().map(option).collect::<Vec<_>>().join(" ");
        for (index, (nodes, daemon)) in cases.enumerate() {
            let topology = format!("{{kind: {shape}, nodes: {nodes}}}");
            sandbox.write(
                "s.yaml",
                format!("{{protocol: {protocol}, topology: {topology}, execution: {daemon}}}"),
            );
            let output = sandbox.run(&format!("check s.yaml --json {options}"));
            let Ok(found) = serde_json::from_str::<Value>(&output.stdout) else {
                wrong.push(format!("{line}: {}", output.stderr));
                continue;
            };
            assert_eq!(output.code, i32::from(found["converges"] == false), "{line}\n{found:#}");
            for key in keys.split(';') {
                let words: Vec<&str> = key.split_whitespace().collect();
                let expected = words[if words.len() == 2 { 1 } else { 1 + index }];
                let expected = serde_json::from_str(expected).unwrap_or_else(|_| Value::from(expected));
                let value = found.pointer(&format!("/{}", words[0].replace('.', "/"))).expect(key);
                let is_near =
                    value.as_f64().zip(expected.as_f64()).is_some_and(|(a, b)| (a - b).abs() < 1e-6);
                if !is_near && *value != expected {
                    wrong.push(format!(
                        "{protocol} {topology} {daemon}: {} is {value}, not {expected}",
                        words[0]
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
