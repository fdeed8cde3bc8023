use faultgap_tests::{refusal, run};

#[test]
fn bad_options_are_refused_with_their_key() {
    for (protocol, key, words) in [
        ("bitwise-arbitration, codes: [5, 9, 5]", "codes.2", "node 0 has the code 5 too"),
        ("bitwise-arbitration, codes: [5, 2048], bits: 11", "codes.1", "does not fit in 11 bits"),
        ("bitwise-arbitration, bits: 3", "bits", "cannot give 16 nodes different codes"),
        ("bitwise-arbitration, bits: 64", "bits", "from 1 to 63"),
        ("bitwise-arbitration, codes: [1], contenders: 1", "contenders", "no effect"),
        ("bitwise-arbitration, channel: {slot: 149ns}", "channel.slot", "round trip of 16 stations, 150ns"),
        ("bitwise-arbitration, channel: {spacing: 1h}", "channel.spacing", "at most 1s"),
        ("chang-roberts, codes: [1, 1, 2]", "codes.1", "too"),
        ("chain-compute, bits: 4, operands: [1, 16]", "operands.1", "does not fit"),
        ("chain-compute, chain: {bit: 0s}", "chain.bit", "longer than zero"),
        ("distributed-switch, demand: [0, 1, 2]", "demand", "power of two"),
        ("distributed-switch, demand: [0, 2]", "demand.1", "no node 2"),
        ("group-program, program: [count, {kind: jump, to: nowhere}]", "program.1.to", "unknown label"),
        (
            "group-program, program: [{kind: label, name: a}, {kind: label, name: a}]",
            "program.1.name",
            "already",
        ),
        ("group-program, program: [{kind: count, start: total}]", "program.0.start", "unknown register"),
        ("group-program, program: [{kind: count, start: 65536}]", "program.0.start", "does not fit"),
        ("group-program, program: [{kind: hand-over, to: 16}]", "program.0.to", "no node 16"),
        ("group-program, program: [rebuild]", "program.0", "roll-call"),
        ("deadlock-breaking, wants: [[1, 1], [2]]", "wants.0.1", "twice"),
        ("deadlock-breaking, wants: {resources: 2, each: 3}", "wants.each", "from 1 to 2"),
        ("deadlock-breaking, handling: {kind: none, patience: 1us}", "handling.patience", "has no effect"),
        ("long-link-automaton, task: {kind: density, ones: 50%}", "task.ones", "no majority"),
        ("long-link-automaton, chain: {forwarding: store-and-forward}", "chain.forwarding", "no effect"),
        ("multipath-vote, paths: 0", "paths", "from 1 to"),
    ] {
        let error = refusal(&format!("protocol: {{kind: {protocol}}}"));
        assert!(error.contains(&format!("protocol.{key}:")) && error.contains(words), "{protocol}: {error}");
    }
}

#[test]
fn settings_and_faults_that_would_do_nothing_are_refused() {
    const UNHANDLED: &str = "{kind: deadlock-breaking, handling: none}";
    for (protocol, rest, key) in [
        ("distributed-switch", "topology: {nodes: 12}", "topology.nodes"),
        ("{kind: chain-compute, operands: [1, 2]}", "topology: {nodes: 3}", "protocol.operands"),
        ("bitwise-arbitration", "topology: {kind: ring, nodes: 8}", "topology.kind"),
        ("multipath-vote", "topology: {kind: ring, nodes: 8}", "topology"),
        ("bitwise-arbitration", "network: {latency: 1ms}", "network.latency"),
        ("bitwise-arbitration", "execution: atomic", "execution"),
        ("{kind: deadlock-breaking, duration: 1h}", "", "horizon"),
        (UNHANDLED, "network: {loss: 1%}", "network"),
        (UNHANDLED, "faults: [{kind: stuck, at: 0s}]", "faults.0.kind"),
        ("chang-roberts", "faults: [{kind: noise, at: 0s, rate: 1%}]", "faults.0.kind"),
        ("chang-roberts", "faults: [{kind: drift, at: 0s, rate: 2}]", "faults.0.kind"),
        ("ring-max", "topology: {kind: ring, nodes: 8}\nfaults: [glitch]", "faults.0.kind"),
        ("bitwise-arbitration", "faults: [crash]", "faults.0.at"),
        ("bitwise-arbitration", "faults: [{kind: glitch, at: 0s, count: 2}]", "faults.0.every"),
        (
            "bitwise-arbitration",
            "faults: [{kind: crash, at: 0s, for: 1us, recover: reset}]",
            "faults.0.recover",
        ),
        ("bitwise-arbitration", "faults: [{kind: stuck, at: 0s, level: 2}]", "faults.0.level"),
    ] {
        let error = refusal(&format!("protocol: {protocol}\n{rest}"));
        assert!(error.contains(&format!("{key}:")), "{protocol}, {rest}: {error}");
    }
    for fault in ["cut", "corrupt", "garbage", "leave", "join", "link-down", "link-up", "pause, for: 1us"] {
        let error = refusal(&format!("protocol: bitwise-arbitration\nfaults: [{{kind: {fault}, at: 0s}}]"));
        assert!(error.contains("faults.0.kind:"), "{fault}: {error}");
    }
}

#[test]
fn a_line_takes_its_size_from_a_topology_that_another_cell_uses() {
    let cells = run(
        "trials: 1\ntopology: {kind: ring, nodes: 9}\nnetwork: {latency: 1us}\nsweep: {protocol: [chain-compute, chang-roberts]}",
    );
    cells.iter().for_each(|cell| cell.assert_all("nodes", 9.0));
}
