//! Election of the largest code: by arbitration, and on a ring for comparison.

mod arbitration;
mod chang_roberts;

use std::collections::HashMap;

pub use arbitration::Arbitration;
pub use chang_roberts::entry as chang_roberts;
use faultgap_kernel::{Key, Record};
use faultgap_metrics::{self as metrics, Metric};
use faultgap_settings::{Problem, Within};
use faultgap_topology::NodeId;
use rand::{RngExt, seq::SliceRandom};

use crate::{USUAL_NODES, address_bits, bits_for, mask, mechanism::check_count};

static NO_WINNER: Metric = Metric::flag("no_winner", "trials with no winner").lower_is_better();
static TWO_WINNERS: Metric = Metric::flag("two_winners", "trials with several winners").lower_is_better();
static WRONG_WINNER: Metric = Metric::flag("wrong_winner", "trials with the wrong winner").lower_is_better();
static INFORMED: Metric = Metric::count("informed", "nodes informed").at_the_end().higher_is_better();
static WINNER: Metric = Metric::number("winner", "winner");

/// One bit is left for the start of an echo.
const MOST_BITS: u32 = 63;
static COLUMNS: [&Metric; 5] = [&NO_WINNER, &TWO_WINNERS, &WRONG_WINNER, &INFORMED, &WINNER];

/// The options that say who contends, and with what.
struct Contenders<'a> {
    codes: Option<&'a [u64]>,
    contenders: Option<u32>,
    bits: Option<u32>,
}

impl Contenders<'_> {
    fn usual_nodes(&self) -> u32 {
        self.codes.map_or(USUAL_NODES.max(self.contenders.unwrap_or(0)), |codes| codes.len() as u32)
    }

    fn bits(&self, nodes: u32) -> u32 {
        let largest = self.codes.and_then(|codes| codes.iter().max());
        self.bits.unwrap_or_else(|| largest.map_or(address_bits(nodes), |&code| bits_for(code)))
    }

    /// Keys start below `protocol`.
    fn prepare(&self) -> Result<(), Problem> {
        let bits = self.bits.unwrap_or(MOST_BITS);
        check_count("bits", bits, MOST_BITS)?;
        match (self.codes, self.contenders) {
            (Some(_), Some(_)) => Err(Problem::unused("contenders", "`codes` says who contends")),
            (_, Some(0)) => Err(Problem::at("contenders", "must be at least 1")),
            (Some([]), _) => {
                Err(Problem::at("codes", "the list is empty").hint("leave it out for random codes"))
            }
            (Some(codes), _) => check_codes(codes, bits).within("codes"),
            _ => Ok(()),
        }
    }

    fn check(&self, nodes: u32) -> Result<(), Problem> {
        let too_many = |key: &str, count: usize| {
            Problem::at(key, format!("{count} contenders are more than the {nodes} nodes"))
                .hint("raise `topology.nodes`")
        };
        match (self.codes, self.contenders, self.bits) {
            (Some(codes), ..) if codes.len() > nodes as usize => Err(too_many("codes", codes.len())),
            (_, Some(count), _) if count > nodes => Err(too_many("contenders", count as usize)),
            (None, _, Some(bits)) if bits < address_bits(nodes) => {
                Err(Problem::at("bits", format!("{bits} bits cannot give {nodes} nodes different codes"))
                    .hint(format!("use at least {}", address_bits(nodes))))
            }
            _ => Ok(()),
        }
    }

    /// Each node's code, if it contends. A drawn code is a random priority and then a shuffled address.
    fn draw(&self, nodes: u32, key: Key) -> Vec<Option<u64>> {
        if let Some(codes) = self.codes {
            return (0..nodes as usize).map(|node| codes.get(node).copied()).collect();
        }
        let shuffled = |purpose: &str| {
            let mut order: Vec<NodeId> = (0..nodes).collect();
            order.shuffle(&mut key.named(purpose).stream());
            order
        };
        let (priority, draws) =
            (mask(self.bits(nodes)) & !mask(address_bits(nodes)), &mut key.named("priorities").stream());
        let code = |address: NodeId| Some(draws.random::<u64>() & priority | u64::from(address));
        let mut codes: Vec<_> = shuffled("addresses").into_iter().map(code).collect();
        if let Some(count) = self.contenders {
            shuffled("contenders")[count as usize..].iter().for_each(|&node| codes[node as usize] = None);
        }
        codes
    }
}

fn check_codes(codes: &[u64], bits: u32) -> Result<(), Problem> {
    let mut owners = HashMap::new();
    for (node, &code) in codes.iter().enumerate() {
        if code > mask(bits) {
            let hint = format!("the largest that does is {}", mask(bits));
            return Err(Problem::new(format!("{code} does not fit in {bits} bits")).hint(hint).within(node));
        }
        if let Some(owner) = owners.insert(code, node) {
            let problem = Problem::new(format!("node {owner} has the code {code} too"));
            return Err(problem.hint("codes must differ, or both would win").within(node));
        }
    }
    Ok(())
}

/// What a node takes to be the result.
#[derive(Clone, Copy, Default)]
struct Belief {
    won: bool,
    winning_code: Option<u64>,
}

/// Judges the live nodes' beliefs, and says whether the live contender with the largest code has won alone.
fn judge(
    record: &mut Record,
    codes: &[Option<u64>],
    beliefs: &[Belief],
    is_up: impl Fn(NodeId) -> bool,
) -> bool {
    let live = || (0..codes.len()).filter(|&node| is_up(node as NodeId));
    let winners: Vec<usize> = live().filter(|&node| beliefs[node].won).collect();
    let largest = live().filter_map(|node| codes[node]).max();
    let winner = (winners.len() == 1).then(|| winners[0]);
    let correct = winner.is_some_and(|winner| codes[winner] == largest);
    record.replace(&metrics::LEADERS, winners.len() as f64);
    record.count(&NO_WINNER, winners.is_empty().into());
    record.count(&TWO_WINNERS, (winners.len() > 1).into());
    record.count(&WRONG_WINNER, (winner.is_some() && !correct).into());
    if let Some(winner) = winner {
        record.count(&WINNER, winner as u64);
        let informed = live().filter(|&node| beliefs[node].winning_code == codes[winner]);
        record.count(&INFORMED, informed.count() as u64);
    }
    correct
}
