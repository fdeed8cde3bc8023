use faultgap_results::Outcome;
use proptest::{collection::vec, prelude::*, sample::select};

use super::{cell, only};
use crate::seeded;

const OPERATIONS: [&str; 8] = ["and", "or", "xor", "add", "subtract", "multiply", "max", "min"];

fn apply(operation: &str, word: u64, operand: u64, bits: u64) -> u64 {
    let (a, b) = (i128::from(word), i128::from(operand));
    let results = [a & b, a | b, a ^ b, a + b, a - b, a * b, a.max(b), a.min(b)];
    results[OPERATIONS.iter().position(|name| *name == operation).unwrap()].rem_euclid(1 << bits) as u64
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_pass_folds_the_operands_in_the_time_of_one_packet(
        operation in select(&OPERATIONS[..]),
        (bits, operands) in (1..54u64).prop_flat_map(|bits| (Just(bits), vec(0..1u64 << bits, 1..7))),
        (bit, spacing, switch, stores) in (1..20u64, 0..20u64, 0..4u64, any::<bool>()),
    ) {
        let forwarding = if stores { "store-and-forward" } else { "in-flight" };
        let chain = format!("{{bit: {bit}ns, spacing: {spacing}ns, switch_delay: {switch}ns, forwarding: {forwarding}}}");
        let trial = cell(1, &format!("protocol: {{kind: chain-compute, operation: {operation}, bits: {bits}, operands: {operands:?}, chain: {chain}}}"));
        let nodes = operands.len() as u64;
        prop_assert_eq!(Some(only(&trial, "result")), operands.into_iter().reduce(|word, operand| apply(operation, word, operand, bits)));
        prop_assert_eq!(only(&trial, "correct"), 1);
        let packets = if stores { nodes + 1 } else { 1 };
        prop_assert_eq!(only(&trial, "completion_time_ms"), packets * bits * bit + (nodes - 1) * spacing + nodes * switch);
    }
}

/// Bit j crosses node i at 10(j + 1) + 1000i ns.
#[test]
fn a_fault_hits_the_bits_that_are_at_its_node_at_its_time() {
    for (fault, result) in [
        ("crash, at: 1500ns, nodes: [1]", 7),
        ("crash, at: 1500ns, nodes: [2]", 3),
        ("glitch, at: 1035ns, nodes: [1]", 15),
        ("stuck, at: 2015ns, nodes: [2], level: 0", 1),
    ] {
        let protocol =
            "{kind: chain-compute, bits: 4, operands: [1, 2, 4], chain: {spacing: 1us, switch_delay: 0s}}";
        let trial = cell(1, &format!("protocol: {protocol}\nfaults: [{{kind: {fault}}}]"));
        assert_eq!(
            [only(&trial, "result"), only(&trial, "correct")],
            [result, (result == 7).into()],
            "{fault}"
        );
    }
}

const REGISTERS: [&str; 2] = ["result", "other"];
const NODES: usize = 5;

#[derive(Clone, Debug)]
enum Command {
    /// No operation is a count. The start is a register, or else the number 3.
    Word(Option<&'static str>, Option<usize>, usize),
    HandOver(Option<usize>),
    JumpIfBelow(usize, u64),
}

fn command() -> impl Strategy<Value = Command> {
    use proptest::option::{of, weighted};
    prop_oneof![
        4 => (weighted(0.8, select(&OPERATIONS[..])), of(0..2usize), 0..2usize).prop_map(|(a, b, c)| Command::Word(a, b, c)),
        1 => of(0..NODES).prop_map(Command::HandOver),
        1 => (0..10usize, 0..256u64).prop_map(|(to, bound)| Command::JumpIfBelow(to, bound)),
    ]
}

/// Only the commands that are jumped to have labels, so that the others can share packets.
fn written(program: &[Command]) -> String {
    let is_target =
        |place| program.iter().any(|command| matches!(*command, Command::JumpIfBelow(to, _) if to == place));
    let write = |(place, command): (usize, &Command)| {
        let label =
            if is_target(place) { format!("{{kind: label, name: at{place}}}, ") } else { String::new() };
        label
            + &match *command {
                Command::Word(operation, start, into) => {
                    let kind =
                        operation.map_or("count".into(), |operation| format!("fold, operation: {operation}"));
                    format!(
                        "{{kind: {kind}, start: {}, into: {}}}",
                        start.map_or("3", |start| REGISTERS[start]),
                        REGISTERS[into]
                    )
                }
                Command::HandOver(to) => {
                    to.map_or("hand-over".into(), |to| format!("{{kind: hand-over, to: {to}}}"))
                }
                Command::JumpIfBelow(to, bound) if to < program.len() => {
                    format!("{{kind: jump, to: at{to}, below: {bound}}}")
                }
                Command::JumpIfBelow(_, bound) => format!("{{kind: jump, to: end, below: {bound}}}"),
            }
    };
    program.iter().enumerate().map(write).collect::<Vec<_>>().join(", ")
}

/// The result and the number of commands, unless it takes more than 40. Node 1 cannot multiply or take a maximum.
fn interpret(program: &[Command], operands: &[u64]) -> Option<(u64, u64)> {
    let (mut registers, mut place) = ([0; 2], 0);
    for commands in 0..=40 {
        place += 1;
        match program.get(place - 1) {
            None => return Some((registers[0], commands)),
            Some(&Command::Word(operation, start, into)) => {
                let knows = |node: &usize| *node != 1 || !matches!(operation, Some("multiply" | "max"));
                registers[into] =
                    (0..NODES).filter(knows).fold(start.map_or(3, |start| registers[start]), |word, node| {
                        operation
                            .map_or((word + 1) % 256, |operation| apply(operation, word, operands[node], 8))
                    });
            }
            Some(&Command::JumpIfBelow(to, bound)) if registers[0] < bound => place = to,
            Some(_) => {}
        }
    }
    None
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_program_gives_what_a_sequential_interpreter_does(mut program in vec(command(), 1..10), operands in vec(0..256u64, NODES)) {
        program.insert(0, Command::Word(None, None, 1));
        let expected = interpret(&program, &operands);
        let trial = cell(1, &format!(
            "protocol: {{kind: group-program, bits: 8, operands: {operands:?}, most_commands: {}, program: [{}], \
             unaware: [{{nodes: [1], operations: [multiply, max]}}]}}",
            expected.map_or(30, |_| 40), written(&program)
        ));
        prop_assert_eq!(only(&trial, "leaders"), 1);
        match expected {
            Some(expected) => prop_assert_eq!((only(&trial, "result"), only(&trial, "commands")), expected),
            None => prop_assert_eq!(trial.rows[0].outcome, Outcome::Limit),
        }
    }
}

#[test]
fn a_program_that_loops_for_ever_ends_at_a_limit() {
    let program = "program: [{kind: label, name: top}, {kind: jump, to: top}]";
    let trial = cell(1, &format!("protocol: {{kind: group-program, {program}}}"));
    assert_eq!((trial.rows[0].outcome, only(&trial, "commands")), (Outcome::Limit, 1000));
    let endless = format!("protocol: {{kind: group-program, most_commands: 1e15, {program}}}");
    let trial = cell(1, &format!("{endless}\nlimits: {{events: 5000}}"));
    assert_eq!(trial.rows[0].outcome, Outcome::Limit);
}

#[test]
fn independent_commands_share_a_packet() {
    let packets = |start: &str| {
        let program = format!("[count, {{kind: count, start: {start}}}]");
        only(&cell(1, &format!("protocol: {{kind: group-program, program: {program}}}")), "packets")
    };
    assert_eq!([packets("0"), packets("result")], [1, 2]);
}

#[test]
fn a_chain_is_rebuilt_only_by_a_majority() {
    for (crashed, members) in [("[0, 3]", 3), ("[0, 2, 3]", 5)] {
        let protocol = "protocol: {kind: group-program, program: [roll-call, rebuild]}\ntopology: {nodes: 5}";
        let trial = cell(1, &format!("{protocol}\nfaults: [{{kind: crash, at: 0s, nodes: {crashed}}}]"));
        assert_eq!(only(&trial, "members"), members);
    }
}

/// A strike at `leader` hits every node that holds the right to send, so its victims are a census.
#[test]
fn at_most_one_node_holds_the_right_to_send() {
    let protocol = "protocol: {kind: group-program, program: [count, hand-over, count, {kind: hand-over, to: 7}, count]}";
    let census = "{kind: noise, rate: 0, nodes: leader, at: 0s, every: 20ns, count: 200}";
    let trial = cell(1, &format!("{protocol}\nfaults: [{census}]"));
    let mut holders: Vec<&str> =
        trial.rows[0].episodes.iter().map(|episode| episode.victims.as_str()).collect();
    holders.dedup();
    assert_eq!(holders, ["15", "0", "7"]);
}

#[test]
fn the_right_to_send_returns_from_a_node_that_is_down_and_dies_with_its_holder() {
    let crash = |node: u32| {
        let protocol = "protocol: {kind: group-program, program: [{kind: hand-over, to: 3}, count]}";
        cell(1, &format!("{protocol}\nfaults: [{{kind: crash, at: 620ns, nodes: [{node}]}}]"))
    };
    assert_eq!(only(&crash(3), "result"), 15);
    let trial = cell(
        1,
        "protocol: {kind: group-program, program: [count]}\nfaults: [{kind: crash, at: 700ns, nodes: leader}]",
    );
    assert_eq!([only(&trial, "finished"), only(&trial, "leaders")], [0, 0]);
}
