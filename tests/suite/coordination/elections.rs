use faultgap_kernel::trace::TraceEvent;
use proptest::{collection::btree_set, prelude::*};

use super::{cell, only};
use crate::seeded;

/// Different codes in random order.
fn codes(bits: u32, least: usize) -> impl Strategy<Value = Vec<u64>> {
    btree_set(0..1u64 << bits, least..40).prop_map(Vec::from_iter).prop_shuffle()
}

fn place_of(codes: &[u64], code: Option<&u64>) -> u64 {
    codes.iter().position(|other| Some(other) == code).unwrap() as u64
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_largest_code_wins_in_one_slot_for_each_bit(codes in codes(6, 1), bits in 6..64u64, shift in 0..58u64) {
        let codes: Vec<u64> = codes.iter().map(|code| code << shift.min(bits - 6)).collect();
        let trial = cell(1, &format!("protocol: {{kind: bitwise-arbitration, codes: {codes:?}, bits: {bits}, channel: {{slot: 1us}}}}"));
        prop_assert_eq!(only(&trial, "winner"), place_of(&codes, codes.iter().max()));
        prop_assert_eq!(only(&trial, "informed"), codes.len() as u64);
        prop_assert_eq!(only(&trial, "completion_time_ms"), bits * 1000);
        // The last rival withdraws at the highest bit in which it differs from the winner.
        let best = codes.iter().max().unwrap();
        let withdrawals = codes.iter().filter_map(|code| (code ^ best).checked_ilog2()).map(|bit| bits - u64::from(bit));
        prop_assert_eq!(only(&trial, "contested_ms"), withdrawals.max().unwrap_or(0) * 1000);
        prop_assert_eq!(only(&trial, "most_leaders"), codes.len() as u64);
        prop_assert_eq!(only(&trial, "leaderless_ms") + only(&trial, "leader_changes"), 0);
    }

    #[test]
    fn with_inverted_polarity_the_lowest_can_identifier_wins(codes in codes(11, 1)) {
        let trial = cell(1, &format!("protocol: {{kind: bitwise-arbitration, codes: {codes:?}, bits: 11, wins: lowest}}"));
        prop_assert_eq!(only(&trial, "winner"), place_of(&codes, codes.iter().min()));
        prop_assert_eq!(only(&trial, "correct"), 1);
    }

    #[test]
    fn chang_roberts_elects_the_largest_code_in_two_laps(codes in codes(11, 3)) {
        let trial = cell(1, &format!("protocol: {{kind: chang-roberts, codes: {codes:?}}}\nnetwork: {{latency: 1us}}"));
        prop_assert_eq!(only(&trial, "winner"), place_of(&codes, codes.iter().max()));
        prop_assert_eq!(only(&trial, "informed"), codes.len() as u64);
        prop_assert_eq!(only(&trial, "completion_time_ms"), 2000 * codes.len() as u64);
        prop_assert_eq!(only(&trial, "stabilization_time_ms"), 2000 * codes.len() as u64);
        // A contender is beaten by the nearest larger code behind it.
        let nodes = codes.len();
        let beaten_after = |node: usize| (1..nodes).find(|back| codes[(node + nodes - back) % nodes] > codes[node]);
        prop_assert_eq!(only(&trial, "contested_ms"), 1000 * (0..nodes).filter_map(beaten_after).max().unwrap() as u64);
        prop_assert_eq!(only(&trial, "most_leaders"), nodes as u64);
    }
}

/// Chang and Roberts' mean is n times the nth harmonic number. The news of the result takes n more.
#[test]
fn chang_roberts_sends_its_published_mean() {
    let harmonic: f64 = (1..=32).map(|k| 1.0 / f64::from(k)).sum();
    let trials = cell(500, "protocol: chang-roberts\ntopology: {nodes: 32}");
    trials.assert_mean("sent", 32.0 * (harmonic + 1.0), 0.0);
}

#[test]
fn a_ring_election_that_fails_is_a_finished_trial() {
    let ring = "protocol: {kind: chang-roberts, codes: [1, 4, 2, 3]}\nnetwork: {latency: 1ms}\nhorizon: 1s\n";
    let trial = cell(1, &format!("{ring}faults: [{{kind: crash, at: 1500us, nodes: [1]}}]"));
    for (column, value) in [("settled", 1), ("correct", 0), ("no_winner", 1), ("leaders", 0)] {
        assert_eq!(only(&trial, column), value, "{column}");
    }
    // The last contender, node 3, is beaten at 2 ms.
    assert_eq!(only(&trial, "leaderless_ms"), 998_000_000);
}

#[test]
fn a_wrong_end_lasts_to_the_horizon() {
    let ring = "protocol: {kind: chang-roberts, codes: [1, 3, 2]}\nhorizon: 1s\nnetwork:\n  latency: 10ms\n";
    let dead = cell(1, &format!("{ring}faults: [{{kind: crash, nodes: leader, at: 200ms}}]"));
    assert_eq!(only(&dead, "leaderless_ms"), 800_000_000);
    assert_eq!(only(&cell(1, &format!("{ring}  loss: 100%")), "contested_ms"), 1_000_000_000);

    // Station 0 withdraws after the first slot, and the winner dies in the second.
    let line = "protocol: {kind: bitwise-arbitration, codes: [1, 7], channel: {slot: 1ms}}\nhorizon: 1s\n";
    let dead = cell(1, &format!("{line}faults: [{{kind: crash, nodes: [1], at: 1500us}}]"));
    assert!((998_000_000..=998_500_000).contains(&only(&dead, "leaderless_ms")));
}

#[test]
fn a_lone_contender_that_is_never_elected_is_not_available() {
    let trial = cell(
        1,
        "protocol: {kind: chang-roberts, codes: [1, 3, 2]}\nnetwork: {latency: 10ms}\nhorizon: 1s
measure: {window: {from: 0ms, to: 1s}}
faults: [{kind: cut, between: [1, 2], at: 15ms}, {kind: cut, between: [1, 0], at: 15ms}]",
    );
    trial.assert_all("availability", 0.0);
}

#[test]
fn drawn_codes_always_give_one_winner_that_all_know() {
    for options in ["bits: 20", "contenders: 3", "contenders: 1, wins: lowest", "retries: 5"] {
        let trials =
            cell(50, &format!("protocol: {{kind: bitwise-arbitration, {options}}}\ntopology: {{nodes: 37}}"));
        trials.assert_all("correct", 1.0);
        trials.assert_all("informed", 37.0);
        trials.assert_all("contests", 1.0);
    }
}

/// Station 1 is 100ns from station 0. Its first bit, when late, is taken for a second one.
#[test]
fn a_slot_one_tick_shorter_than_the_round_trip_fails() {
    let contest = |codes: &str, slot: u32| {
        let protocol = format!(
            "protocol: {{kind: bitwise-arbitration, codes: {codes}, channel: {{spacing: 100ns, slot: {slot}ns}}}}"
        );
        cell(1, &format!("{protocol}\nwatch_failure: {}", slot < 200))
    };
    assert_eq!(only(&contest("[0b01, 0b10]", 200), "correct"), 1);
    assert_eq!(only(&contest("[0b01, 0b10]", 199), "wrong_winner"), 1);
    assert_eq!(only(&contest("[0, 1]", 199), "two_winners"), 1);
}

const PAIR: &str = "protocol: {kind: bitwise-arbitration, codes: [0b10, 0b01], channel: {slot: 100ns}}";

/// Only two reads matter: the loser's first, and the winner's second.
#[test]
fn flipped_bits_give_each_failure_its_exact_share() {
    for errors in ["network: {corrupt: 20%}", "faults: [{kind: noise, at: 0s, rate: 20%}]"] {
        let trials = cell(4000, &format!("{PAIR}\n{errors}"));
        for (metric, share) in
            [("correct", 0.64), ("no_winner", 0.16), ("wrong_winner", 0.16), ("two_winners", 0.04)]
        {
            trials.assert_mean(metric, share, 0.0);
        }
    }
    let lossy = cell(4000, &format!("{PAIR}\nnetwork: {{loss: 20%}}"));
    lossy.assert_all("no_winner", 0.0);
    lossy.assert_mean("wrong_winner", 0.16, 0.0);
}

#[test]
fn noise_on_the_whole_channel_misleads_all_stations_alike() {
    let split = |scope: &str| {
        let noise = format!("{{kind: noise, at: 0s, rate: 10%, scope: {scope}}}");
        let trials = cell(300, &format!("protocol: bitwise-arbitration\nfaults: [{noise}]"));
        assert!(trials.mean("correct") < 0.9);
        trials.share("informed", |informed| informed > 0.0 && informed < 16.0)
    };
    assert_eq!(split("channel"), 0.0);
    assert!(split("receiver") > 0.3);
}

#[test]
fn each_fault_does_what_a_hand_trace_says() {
    for (fault, flag) in [
        ("glitch, at: 50ns, nodes: [1]", "wrong_winner"),
        ("glitch, at: 50ns, nodes: [0]", "correct"),
        ("glitch, at: 150ns, nodes: all", "no_winner"),
        ("stuck, at: 0s, nodes: [1]", "no_winner"),
        ("stuck, at: 0s, nodes: [1], for: 150ns", "correct"),
        ("stuck, at: 0s, nodes: [0], level: 0", "wrong_winner"),
        ("crash, at: 150ns, nodes: leader", "no_winner"),
        ("crash, at: 0s, nodes: [0]", "correct"),
        ("crash, at: 0s, nodes: [1], for: 150ns", "wrong_winner"),
    ] {
        assert_eq!(only(&cell(1, &format!("{PAIR}\nfaults: [{{kind: {fault}}}]")), flag), 1, "{fault}");
    }
}

#[test]
fn a_checked_contest_is_held_again_after_its_winner_crashes() {
    let trial = cell(
        1,
        "protocol: {kind: bitwise-arbitration, codes: [3, 12, 9], retries: 4, channel: {slot: 100ns}}\nfaults: [{kind: crash, at: 250ns, nodes: leader}]",
    );
    assert_eq!(["winner", "contests", "informed"].map(|metric| only(&trial, metric)), [2, 2, 2]);
    assert_eq!(only(&trial, "completion_time_ms"), 2 * (4 + 5 + 3) * 100);
}

/// Everyone misses the best code's first bit, so only its owner can tell that the winner is wrong.
#[test]
fn a_loser_with_a_better_code_vetoes_the_result() {
    let checked = PAIR.replace("codes", "retries: 1, codes");
    let trial = cell(1, &format!("{checked}\nfaults: [{{kind: glitch, at: 0s, nodes: all}}]"));
    assert_eq!(["winner", "contests"].map(|metric| only(&trial, metric)), [0, 2]);
}

#[test]
fn the_trace_has_what_each_station_drove_and_read() {
    let bit = |(time, trace_event)| match trace_event {
        TraceEvent::Bit { node, drove, read, span: 100, .. } => Some((time, node, drove, read)),
        _ => None,
    };
    let bits: Vec<_> = crate::faults::trace(PAIR).into_iter().filter_map(bit).collect();
    assert_eq!(
        bits,
        [
            (100, 0, Some(true), true),
            (100, 1, Some(false), true),
            (200, 0, Some(false), false),
            (200, 1, None, false)
        ]
    );
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_vote_is_right_exactly_when_most_paths_are(paths in 1..10u32, corrupting in 0..6u32, relays in 1..4u32) {
        let protocol = format!("protocol: {{kind: multipath-vote, paths: {paths}, corrupting: {corrupting}, relays: {relays}}}");
        let trials = cell(4, &format!("{protocol}\nnetwork: {{duplicate: 30%}}"));
        trials.assert_all("correct", f64::from(paths > 2 * corrupting));
        trials.assert_all("deceived", f64::from(paths < 2 * corrupting));
    }
}

#[test]
fn a_vote_survives_a_crashed_path_and_one_path_does_not() {
    for (paths, correct) in [(3, 1.0), (1, 0.0)] {
        let yaml = format!(
            "protocol: {{kind: multipath-vote, paths: {paths}}}\nfaults: [{{kind: crash, at: 0s, nodes: [2]}}]"
        );
        cell(3, &yaml).assert_all("correct", correct);
    }
}

#[test]
fn a_replay_draws_the_contest_bit_by_bit() {
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", include_str!("../../../scenarios/coordination/can-contest.yaml"));
    sandbox.expect(0, "run s.yaml --out r");
    sandbox.expect(0, "replay r --trial 0");
    let picture = sandbox.read("r/replays/0/waveform.svg");
    // Every station reads the winner's identifier, inverted. The rows come after their five labels.
    let digits: String = picture.split(['<', '>']).filter(|text| matches!(*text, "0" | "1")).collect();
    assert!(digits.ends_with(&format!("{:011b}", 0x659 ^ 0x7ff).repeat(5)), "{digits}");
    assert_eq!(picture.matches("leads").count(), 1);
    assert!(sandbox.read("r/replays/0/replay.html").contains("bit by bit"));
}
