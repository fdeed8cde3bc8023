use std::{fs, path::Path, process::Command};

fn faultgap(arguments: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_faultgap-outside")).args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_additions_run_and_are_reported() {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("blast");
    let _ = fs::remove_dir_all(&out);
    let (code, text) = faultgap(&["run", "blast.yaml", "--trials", "5", "--out", out.to_str().unwrap()]);
    assert_eq!(code, Some(0), "{text}");
    let episodes = fs::read_to_string(out.join("episodes.csv")).unwrap();
    assert_eq!(episodes.matches(",18 19 20 21 22,").count(), 10, "{episodes}");
    assert!(out.join("report.html").exists());

    // The standard set has an `independent-set` too, whose variables have other names.
    faultgap(&["replay", out.to_str().unwrap(), "--trial", "0"]);
    assert!(fs::read_to_string(out.join("replays/0/trace.jsonl")).unwrap().contains("\"inside\""));
}

#[test]
fn the_additions_are_listed_and_checked_like_the_built_in_ones() {
    for command in ["list", "schema"] {
        let (_, text) = faultgap(&[command]);
        assert!(
            ["independent-set", "blast", "xu-srimani"].iter().all(|name| text.contains(name)),
            "{command}"
        );
    }
    let (code, text) = faultgap(&["validate", "blast.yaml", "--set", "faults.0.radius=40"]);
    assert!(code == Some(2) && text.contains("longer than any path"), "{text}");
}

#[test]
fn gossip_on_the_kernel_has_the_traffic_of_gossip_as_handlers() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (scenario, out) = (folder.join("gossip.yaml"), folder.join("gossip"));
    let yaml = "{trials: 1, horizon: 1s, topology: {kind: ring, nodes: 8}, network: {loss: 5%},
        faults: [{kind: crash, at: 0s, for: 95ms}], sweep: {protocol: [max-gossip, kernel-gossip]}}";
    fs::write(&scenario, yaml).unwrap();
    let (code, text) =
        faultgap(&["run", scenario.to_str().unwrap(), "--out", out.to_str().unwrap(), "--force"]);
    assert_eq!(code, Some(0), "{text}");
    let table = fs::read_to_string(out.join("trials.csv")).unwrap();
    // Between the cell's name and `informed`.
    let values =
        |row| table.lines().nth(row)?.split_once("-gossip")?.1.rsplit_once(',').map(|(values, _)| values);
    assert_eq!(values(1).unwrap(), values(2).unwrap());
}
