//! Chang and Roberts' election. Codes go one way round a ring, and a contender passes on only those above its own.
//! The one that gets its own code back has won, and sends the news round. Nothing is ever sent twice.

use std::{cell::Cell, sync::Arc};

use faultgap_kernel::{Key, Record, Time, fault::Carrier};
use faultgap_process::{All, Draws, Handlers, Me, Outbox, Tests, messages};
use faultgap_rules::{Description, Domain, Identifiers, Node, ProtocolEntry, Variable, Wiring, named, state};
use faultgap_settings::{Entry, Problem};
use faultgap_topology::{Graph, NodeId, Port, Shape, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Belief, COLUMNS, Contenders, judge};
use crate::{
    mask,
    mechanism::{one_job, record_outcome},
};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Options {
    /// The codes of the first nodes; any others only pass messages on. By default, random ones.
    codes: Option<Vec<u64>>,
    /// How many nodes, chosen at random, contend. By default, all.
    contenders: Option<u32>,
}

pub fn entry() -> ProtocolEntry {
    Entry::new(
        "chang-roberts",
        "Election by messages on a ring, the baseline for arbitration",
        |options: Options, _| {
            options.contenders().prepare()?;
            Ok(faultgap_process::protocol::<ChangRoberts>(options))
        },
    )
}

impl Options {
    fn contenders(&self) -> Contenders<'_> {
        Contenders { codes: self.codes.as_deref(), contenders: self.contenders, bits: None }
    }
}

named! {
    /// A winner is acclaimed once the news has come back to it.
    enum Status { Running = "running", Beaten = "beaten", Won = "won", Acclaimed = "acclaimed" }
}

state! {
    /// `winner` is a code, or -1 until the node has heard of one.
    struct Station { status: Status, winner: i64, started: bool }
}

messages! {
    /// `hops` ends a garbled note, which no node would take for its own.
    enum Note {
        Candidate = "candidate" { code: u64, hops: u32 },
        Elected = "elected" { code: u64, hops: u32 },
    }
}

struct ChangRoberts {
    /// By node.
    codes: Vec<Option<u64>>,
    left_ports: Vec<u8>,
    bits: u32,
    /// For the completion time alone.
    last_heard: Cell<Time>,
}

impl Handlers for ChangRoberts {
    type Options = Options;
    type State = Station;
    type Memory = ();
    type Message = Note;

    fn describe(options: &Options) -> Description {
        let ring = Spec::Ring { nodes: options.contenders().usual_nodes().max(3).into(), overlay: None };
        Description {
            shape: Shape::Ring,
            carrier: Carrier::Links,
            has_identifiers: options.codes.is_none() && options.contenders.is_none(),
            ..one_job(Wiring::Usual(ring), &COLUMNS)
        }
    }

    fn check(options: &Options, graph: &Graph) -> Result<(), Problem> {
        options.contenders().check(graph.node_count())
    }

    fn new(options: &Options, graph: &Arc<Graph>, key: Key) -> Self {
        Self {
            codes: options.contenders().draw(graph.node_count(), key),
            left_ports: graph.left_ports(),
            bits: options.contenders().bits(graph.node_count()),
            last_heard: Cell::new(0),
        }
    }

    fn set_identifiers(&mut self, identifiers: Identifiers) {
        self.codes = identifiers.all().iter().map(|&id| Some(id.into())).collect();
        self.bits = crate::bits_for(self.codes.iter().flatten().copied().max().unwrap_or(0));
    }

    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        [
            Variable::output("status", Status::DOMAIN),
            Variable::output("winner", Domain::Range(-1..=mask(self.bits) as i64)).initial(-1),
            Variable::auxiliary("started", Domain::BIT),
        ]
    }

    fn fields(&self) -> Vec<Variable> {
        vec![
            Variable::primary("code", Domain::Range(0..=mask(self.bits) as i64)),
            Variable::primary("hops", Domain::Range(1..=self.codes.len() as i64)),
        ]
    }

    fn init(&self, _: Node, _: &mut Station, _: &mut Draws) {}

    fn start(&self, me: &mut Me<Self>, out: &mut impl Outbox<Note>) {
        if !std::mem::replace(&mut me.state.started, true)
            && let Some(code) = self.codes[me.index as usize]
        {
            out.send(self.onward(me.index), Note::Candidate { code, hops: 1 });
        }
    }

    fn on_message(&self, me: &mut Me<Self>, _: Port, note: Note, out: &mut impl Outbox<Note>) {
        let (own, onward, nodes) =
            (self.codes[me.index as usize], self.onward(me.index), self.codes.len() as u32);
        let station = &mut *me.state;
        self.last_heard.set(out.timestamp());
        match note {
            Note::Candidate { code, .. } if own == Some(code) => {
                if station.status < Status::Won {
                    (station.status, station.winner) = (Status::Won, code as i64);
                    out.send(onward, Note::Elected { code, hops: 1 });
                }
            }
            Note::Candidate { code, .. } if own > Some(code) => {}
            Note::Candidate { code, hops } => {
                station.status = station.status.max(Status::Beaten);
                if hops < nodes {
                    out.send(onward, Note::Candidate { code, hops: hops + 1 });
                }
            }
            Note::Elected { code, .. } if own == Some(code) => {
                if station.status == Status::Won {
                    station.status = Status::Acclaimed;
                }
            }
            Note::Elected { code, hops } => {
                (station.status, station.winner) = (station.status.max(Status::Beaten), code as i64);
                if hops < nodes {
                    out.send(onward, Note::Elected { code, hops: hops + 1 });
                }
            }
        }
    }

    /// As in arbitration, a contender leads until it hears of a better one.
    fn tests(_: &Options) -> Tests<Self> {
        Tests::default()
            .is_leader(|ring: &Self, node, station: &Station, _| {
                ring.codes[node.index as usize].is_some() && station.status != Status::Beaten
            })
            .legitimate(|ring, node, all| {
                let Station { status, winner, .. } = *all.state(node);
                let own = ring.codes[node as usize].map_or(-1, |code| code as i64);
                status == if winner == own { Status::Acclaimed } else { Status::Beaten }
                    && winner >= own
                    && all.neighbours(node).all(|(_, other)| all.state(other).winner == winner)
            })
            .legitimate_overall(|_, all| all.totals.leaders == 1)
    }

    fn measure(&self, all: &All<Station>, record: &mut Record) {
        let belief = |station: &Station| Belief {
            won: station.status >= Status::Won,
            winning_code: station.winner.try_into().ok(),
        };
        let beliefs: Vec<_> = all.states.iter().map(belief).collect();
        let correct = judge(record, &self.codes, &beliefs, |node| all.is_up(node));
        record_outcome(record, self.last_heard.get(), correct);
    }
}

impl ChangRoberts {
    fn onward(&self, node: NodeId) -> Port {
        1 - Port::from(self.left_ports[node as usize])
    }
}
