//! One contest among all the stations, which they may check and hold again.

use faultgap_kernel::{Record, channel::Medium};
use faultgap_metrics::{Metric, STABILIZATION_TIME};
use faultgap_rules::{Description, Wiring};
use faultgap_settings::{Problem, Within};
use faultgap_topology::NodeId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Belief, COLUMNS, Contenders, judge};
use crate::{
    contest::{ChannelTiming, Contest},
    mask,
    mechanism::{Mechanism, one_job, record_outcome},
};

static CONTESTS: Metric = Metric::count("contests", "contests").lower_is_better();

/// A veto is read by majority, so that one flipped bit does not split the stations.
const VETO_SLOTS: u32 = 3;

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Arbitration {
    /// The codes of the first stations; any others only listen. By default, random ones.
    codes: Option<Vec<u64>>,
    /// How many stations, chosen at random, contend. By default, all.
    contenders: Option<u32>,
    /// The length of a code. By default, the least that will do.
    bits: Option<u32>,
    /// Which code wins.
    wins: Polarity,
    /// How many times the contest may be held again, when a check of its result fails.
    retries: u32,
    /// The channel's `spacing` and `slot`.
    channel: ChannelTiming,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Polarity {
    /// A 1 drives the line.
    #[default]
    Highest,
    /// A 0 drives the line, as on CAN and I2C.
    Lowest,
}

impl Arbitration {
    fn contenders(&self) -> Contenders<'_> {
        Contenders { codes: self.codes.as_deref(), contenders: self.contenders, bits: self.bits }
    }
}

impl Mechanism for Arbitration {
    fn describe(&self) -> Description {
        let columns = [&[&CONTESTS], &COLUMNS[..]].concat();
        Description {
            least_nodes: 1,
            has_leaders: true,
            ..one_job(Wiring::Line(self.contenders().usual_nodes()), &columns)
        }
    }

    fn prepare(&mut self) -> Result<(), Problem> {
        self.contenders().prepare().and(self.channel.check())
    }

    fn check(&self, nodes: u32) -> Result<(), Problem> {
        self.contenders().check(nodes).within("protocol")
    }

    fn assumptions(&self, nodes: u32) -> Result<(), Problem> {
        self.channel.is_safe("protocol.channel", nodes)
    }

    async fn run(&self, medium: &Medium) -> Record {
        let nodes = medium.graph().node_count();
        let bits = self.contenders().bits(nodes);
        let mut codes = self.contenders().draw(nodes, medium.key());
        if self.wins == Polarity::Lowest {
            codes.iter_mut().flatten().for_each(|code| *code ^= mask(bits));
        }
        let mut election = Election {
            contest: Contest::new(medium, (0..nodes).collect(), &self.channel),
            bits,
            beliefs: vec![Belief::default(); codes.len()],
            undecided: vec![true; codes.len()],
            codes,
        };
        let mut contests = 0;
        loop {
            election.contend(medium).await;
            contests += 1;
            if contests > u64::from(self.retries) || election.check(medium).await {
                break;
            }
        }
        let mut record = Record::default();
        let correct = judge(&mut record, &election.codes, &election.beliefs, |node| medium.is_up(node));
        record_outcome(&mut record, medium.now(), correct);
        if correct {
            record.time(&STABILIZATION_TIME, medium.now());
        }
        record.count(&CONTESTS, contests);
        record
    }
}

/// Every table is by station.
struct Election {
    contest: Contest,
    bits: u32,
    codes: Vec<Option<u64>>,
    beliefs: Vec<Belief>,
    /// It has not yet accepted a result.
    undecided: Vec<bool>,
}

impl Election {
    async fn contend(&mut self, medium: &Medium) {
        let Self { contest, codes, beliefs, undecided, .. } = self;
        let taking_part = || (0..codes.len()).filter(|&node| undecided[node]);
        taking_part().for_each(|node| medium.set_leading(node as NodeId, codes[node].is_some()));
        contest.for_leadership = true;
        contest.hold(medium, self.bits, |node| codes[node].filter(|_| undecided[node])).await;
        contest.for_leadership = false;
        for node in taking_part() {
            beliefs[node] = Belief { won: contest.has_won(node), winning_code: Some(contest.heard(node)) };
        }
    }

    /// Each winner sends a 1 and then its code inverted. A station for which that does not match the contest,
    /// or its own code, sends a veto. Says whether every live station has now accepted a result.
    async fn check(&mut self, medium: &Medium) -> bool {
        let Self { contest, codes, beliefs, undecided, .. } = self;
        let echo = |code: u64| code ^ mask(self.bits + 1);
        let winning_code = |node: usize| codes[node].filter(|_| undecided[node] && beliefs[node].won);
        contest.hold(medium, self.bits + 1, |node| winning_code(node).map(echo)).await;
        let doubts = |node: usize| {
            let Belief { won, winning_code } = beliefs[node];
            let fits_own_code = if won { winning_code == codes[node] } else { winning_code > codes[node] };
            !fits_own_code || winning_code.map(echo) != Some(contest.heard(node))
        };
        let vetoes: Vec<bool> = (0..codes.len()).map(|node| undecided[node] && doubts(node)).collect();
        contest.hold(medium, VETO_SLOTS, |node| vetoes[node].then_some(mask(VETO_SLOTS))).await;
        for (node, undecided) in undecided.iter_mut().enumerate() {
            *undecided &= vetoes[node] || contest.heard(node).count_ones() > VETO_SLOTS / 2;
        }
        !(0..).zip(undecided).any(|(node, undecided)| *undecided && medium.is_up(node))
    }
}
