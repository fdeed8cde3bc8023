use proptest::{collection::vec, prelude::*, sample::subsequence};

use super::{cell, only, states};
use crate::seeded;

fn rounds(fabric: &str, demand: &[usize]) -> u64 {
    let trial =
        cell(1, &format!("protocol: {{kind: distributed-switch, fabric: {fabric}, demand: {demand:?}}}"));
    assert_eq!([only(&trial, "connected"), only(&trial, "correct")], [demand.len() as u64, 1]);
    only(&trial, "rounds")
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_demand_takes_a_round_for_each_source_of_its_most_wanted_destination(
        demand in (1..6u32).prop_flat_map(|stages| vec(0..1usize << stages, 1 << stages))
    ) {
        let most = demand.iter().map(|wanted| demand.iter().filter(|other| *other == wanted).count()).max().unwrap() as u64;
        prop_assert_eq!(rounds("distributed", &demand), most);
        prop_assert!(rounds("omega", &demand) >= most);
    }

    #[test]
    fn a_permutation_takes_one_round(demand in Just(Vec::from_iter(0..32)).prop_shuffle()) {
        prop_assert_eq!(rounds("distributed", &demand), 1);
    }
}

/// Each setting of its 12 switches passes a different one of the 8! permutations. Cyclic shifts are among them.
#[test]
fn an_omega_network_passes_the_permutations_that_it_should() {
    let trials = cell(3000, "protocol: {kind: distributed-switch, fabric: omega}\ntopology: {nodes: 8}");
    let (found, share) = (trials.share("rounds", |rounds| rounds == 1.0), 4096.0 / 40320.0);
    assert!((found - share).abs() < 4.0 * f64::sqrt(share * (1.0 - share) / 3000.0), "{found}");
    (0..16).for_each(|shift| {
        assert_eq!(rounds("omega", &Vec::from_iter((0..16).map(|node| (node + shift) % 16))), 1)
    });
}

#[test]
fn faults_make_sources_collide_or_give_up() {
    let protocol = "protocol: {kind: distributed-switch, demand: [0, 0]}";
    let switch =
        |fault: &str| cell(1, &format!("{protocol}\nfaults: [{{kind: {fault}, at: 0s, nodes: [0]}}]"));
    assert_eq!(["collisions", "correct"].map(|metric| only(&switch("glitch"), metric)), [1, 0]);
    assert_eq!(["connected", "rounds", "correct"].map(|metric| only(&switch("stuck"), metric)), [1, 4, 0]);
}

#[test]
fn philosophers_stall_without_deadlock_breaking_and_with_it_nobody_starves() {
    let hungry = "kind: deadlock-breaking, think: 0s, duration: 2ms";
    let dine = |handling: &str| cell(10, &format!("protocol: {{{hungry}, handling: {handling}}}"));
    dine("none").assert_all("uses", 0.0);
    dine("none").assert_all("starved", 5.0);
    let trials = dine("arbitration");
    trials.assert_all("starved", 0.0);
    assert!(trials.quantile("fewest_uses", 0.0) >= 10.0 && trials.quantile("timeouts", 0.0) > 0.0);
    assert!(dine("back-off").quantile("fewest_uses", 0.0) > 0.0);
}

fn wants() -> impl Strategy<Value = Vec<Vec<u32>>> {
    vec(subsequence(Vec::from_iter(0..5), 1..5).prop_shuffle(), 2..9)
}

proptest! {
    #![proptest_config(seeded(32))]

    /// The trace says who uses what and who waits. A contender is served before any rival that began to wait later
    /// than it and after it began to contend.
    #[test]
    fn no_resource_has_two_users_and_the_longest_waiter_is_served(wants in wants(), seed in 0..1000) {
        let yaml = format!("seed: {seed}\nprotocol: {{kind: deadlock-breaking, duration: 2ms, handling: {{kind: arbitration, patience: 5us}}, wants: {wants:?}}}");
        let rivals = |a: usize, b: usize| a != b && wants[a].iter().any(|wanted| wants[b].contains(wanted));
        let (mut doing, mut since) = (vec![String::new(); wants.len()], vec![0; wants.len()]);
        for (time, node, state) in states(&yaml) {
            let next = state["doing"].as_str().unwrap();
            if next == "taking" {
                since[node] = time;
            }
            for other in (0..wants.len()).filter(|&other| next == "using" && rivals(node, other)) {
                prop_assert_ne!(&doing[other], "using");
                let jumps_queue = doing[node] == "contending" && doing[other] == "contending" && since[other] + 5000 < since[node];
                prop_assert!(!jumps_queue, "node {} before node {} at {}", node, other, time);
            }
            doing[node] = next.into();
        }
        let trial = cell(1, &yaml);
        prop_assert_eq!(["clashes", "overtaken", "starved"].map(|metric| only(&trial, metric)), [0; 3]);
        prop_assert!(only(&trial, "fewest_uses") > 0);
    }
}

#[test]
fn noise_lets_waiters_be_overtaken_but_never_shares_a_resource() {
    let trials = cell(
        5,
        "protocol: {kind: deadlock-breaking, think: 0s, duration: 2ms, wants: {resources: 4, each: 2}}\nnetwork: {corrupt: 2%}\nfaults: [{kind: churn, at: 0s, mttf: 1ms, mttr: 50us, for: 2ms}]",
    );
    trials.assert_all("clashes", 0.0);
    assert!(trials.quantile("overtaken", 0.0) > 0.0 && trials.quantile("uses", 0.0) > 0.0);
}

#[test]
fn contenders_that_hear_nothing_do_not_yield_to_the_longest_waiter() {
    let crowded = "{kind: deadlock-breaking, duration: 1ms, wants: {resources: 4, each: 2}}";
    let cells =
        faultgap_tests::run(&format!("trials: 5\nprotocol: {crowded}\nsweep: {{network.loss: [0, 1]}}"));
    cells[0].assert_all("overtaken", 0.0);
    assert_eq!(cells[1].share("overtaken", |cycles| cycles > 0.0), 1.0);
    cells[1].assert_all("clashes", 0.0);
}
