//! One server's handlers.
//!
//! A follower that hears no leader for a random time stands as a candidate in the next term. Each server votes once
//! in a term, and a candidate with the votes of a majority leads it. Whoever sees a later term follows it.

use std::{cell::Cell, sync::Arc};

use faultgap_kernel::{Key, Record, Time, Timer};
use faultgap_process::{All, Draws, Handlers, Me, Outbox, Tests, messages};
use faultgap_rules::{Description, Domain, Node, PerPort, Pointer, Variable, Wiring, named, state};
use faultgap_settings::Problem;
use faultgap_topology::{Graph, Port, Shape, Spec};

use crate::{options::Options, properties};

named! {
    pub enum Role { Follower = "follower", PreCandidate = "pre-candidate", Candidate = "candidate", Leader = "leader" }
}

state! {
    pub struct Server {
        pub role: Role,
        /// Its leader. Without one, it points at itself.
        pub follows: Pointer,
        pub term: i64,
        voted: bool,
        /// For whom it voted: a neighbour, or itself.
        vote: Pointer,
        /// It has heard its leader within the shortest timeout.
        lease: bool,
        /// Who has voted for this candidate, or has answered this leader since it last counted.
        support: PerPort<bool>,
    }
}

messages! {
    pub enum Message {
        RequestPreVote = "request-pre-vote" { term: i64, log: u32 },
        PreVote = "pre-vote" { term: i64, granted: bool },
        RequestVote = "request-vote" { term: i64, log: u32 },
        Vote = "vote" { term: i64, granted: bool },
        Heartbeat = "heartbeat" { term: i64 },
        Ack = "ack" { term: i64 },
    }
}

const ELECTION: Timer = 0;
const HEARTBEAT: Timer = 1;
const QUORUM: Timer = 2;
const LEASE: Timer = 3;

/// Terms have no bound. Faults and random starts draw from these.
const TERMS: Domain = Domain::Open(0..=1000);

pub struct Raft {
    options: Options,
    heartbeat: Time,
    pub majority: usize,
    /// For the score alone: when each server last heard a leader.
    pub heard: Vec<Cell<Time>>,
}

impl Handlers for Raft {
    type Options = Options;
    type State = Server;
    type Memory = ();
    type Message = Message;
    const TIMERS: &'static [&'static str] = &["election", "heartbeat", "quorum", "lease"];

    fn describe(_: &Options) -> Description {
        Description {
            shape: Shape::Any,
            wiring: Wiring::Usual(Spec::Complete { nodes: 5, overlay: None }),
            silent: false,
            columns: vec![&properties::TERM],
            ..Description::default()
        }
    }

    fn check(options: &Options, graph: &Graph) -> Result<(), Problem> {
        options.check(graph)
    }

    fn new(options: &Options, graph: &Arc<Graph>, _: Key) -> Self {
        Self {
            options: options.clone(),
            heartbeat: options.heartbeat(),
            majority: graph.node_count() as usize / 2 + 1,
            heard: vec![Cell::new(0); graph.node_count() as usize],
        }
    }

    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        let stored = |vote: Variable| if self.options.durable_vote { vote.durable() } else { vote };
        [
            Variable::output("role", Role::DOMAIN),
            Variable::output("follows", Domain::Pointer),
            Variable::primary("term", TERMS).durable(),
            stored(Variable::primary("voted", Domain::BIT)),
            stored(Variable::primary("vote", Domain::Pointer)),
            Variable::auxiliary("lease", Domain::BIT),
            Variable::auxiliary("support", Domain::BIT).per_port(),
        ]
    }

    fn fields(&self) -> Vec<Variable> {
        let furthest = self.options.log.iter().flatten().max().map_or(0, |&position| position.into());
        vec![
            Variable::primary("term", TERMS),
            Variable::primary("log", Domain::Range(0..=furthest)),
            Variable::primary("granted", Domain::BIT),
        ]
    }

    fn init(&self, _: Node, _: &mut Server, _: &mut Draws) {}

    fn start(&self, me: &mut Me<Self>, out: &mut impl Outbox<Message>) {
        if me.state.role == Role::Leader { self.lead(me.state, out) } else { self.await_leader(out) }
    }

    #[inline]
    fn on_timer(&self, me: &mut Me<Self>, timer: Timer, out: &mut impl Outbox<Message>) {
        match (timer, me.state.role == Role::Leader) {
            (ELECTION, false) if self.options.pre_vote => self.canvass(me, out),
            (ELECTION, false) => self.stand(me, out),
            (HEARTBEAT, true) => self.beat(me.state, out),
            (QUORUM, true) if self.has_majority(me.state) => self.count_answers(me.state, out),
            (QUORUM, true) => self.follow(me.state, None, out),
            (LEASE, _) => me.state.lease = false,
            // Only a fault leaves a server with the timer of another role.
            (_, true) => self.lead(me.state, out),
            (_, false) => self.await_leader(out),
        }
    }

    #[inline]
    fn on_message(&self, me: &mut Me<Self>, from: Port, message: Message, out: &mut impl Outbox<Message>) {
        let has_leader = me.state.lease || me.state.role == Role::Leader;
        let is_current = |log| log >= self.log(me.index);
        match message {
            // The term of a pre-vote has not begun, so nobody takes it on.
            Message::RequestPreVote { term, log } => {
                let granted = term > me.state.term && is_current(log) && !has_leader;
                out.send(
                    from,
                    Message::PreVote { term: if granted { term } else { me.state.term }, granted },
                );
            }
            Message::PreVote { term, granted: true } => {
                if me.state.role == Role::PreCandidate
                    && term == me.state.term + 1
                    && self.wins(me.state, from)
                {
                    self.stand(me, out);
                }
            }
            Message::PreVote { term, granted: false } => _ = self.join_term(me.state, term, out),
            Message::RequestVote { .. } if self.options.check_quorum && has_leader => {}
            Message::RequestVote { term, log } => {
                let granted = self.join_term(me.state, term, out)
                    && is_current(log)
                    && (!me.state.voted || me.state.vote == Some(from));
                if granted {
                    (me.state.voted, me.state.vote) = (true, Some(from));
                    self.await_leader(out);
                }
                out.send(from, Message::Vote { term: me.state.term, granted });
            }
            Message::Vote { term, granted } => {
                let counts =
                    self.join_term(me.state, term, out) && granted && me.state.role == Role::Candidate;
                if counts && self.wins(me.state, from) {
                    self.lead(me.state, out);
                }
            }
            Message::Heartbeat { term } => {
                if self.join_term(me.state, term, out) {
                    self.follow(me.state, Some(from), out);
                    self.heard[me.index as usize].set(out.timestamp());
                }
                out.send(from, Message::Ack { term: me.state.term });
            }
            Message::Ack { term } => {
                if self.join_term(me.state, term, out)
                    && me.state.role == Role::Leader
                    && self.options.check_quorum
                {
                    me.state.support[from] = true;
                }
            }
        }
    }

    fn tests(_: &Options) -> Tests<Self> {
        properties::tests()
    }

    fn measure(&self, all: &All<Server>, record: &mut Record) {
        properties::measure(all, record);
    }

    fn least_events(options: &Options, _: &Graph, horizon: Time) -> u64 {
        horizon / options.heartbeat().max(options.timeout.max.0)
    }
}

impl Raft {
    fn log(&self, node: u32) -> u32 {
        self.options.log.as_ref().map_or(0, |log| log[node as usize])
    }

    #[inline]
    fn await_leader(&self, out: &mut impl Outbox<Message>) {
        out.set_timer_within(ELECTION, self.options.timeout.min.0..=self.options.timeout.max.0);
    }

    /// Moves on to `term` if it is later, and says whether it is now the server's own.
    #[inline]
    fn join_term(&self, server: &mut Server, term: i64, out: &mut impl Outbox<Message>) -> bool {
        if term > server.term {
            (server.term, server.voted, server.vote) = (term, false, None);
            self.follow(server, None, out);
        }
        term == server.term
    }

    /// A later term alone does not put off a follower's election: only a leader does, or a vote that it grants.
    #[inline]
    fn follow(&self, server: &mut Server, leader: Pointer, out: &mut impl Outbox<Message>) {
        if server.role == Role::Leader {
            out.cancel_timer(HEARTBEAT);
            out.cancel_timer(QUORUM);
        }
        if server.role == Role::Leader || leader.is_some() {
            self.await_leader(out);
        }
        (server.role, server.follows) = (Role::Follower, leader);
        server.lease = leader.is_some() && (self.options.pre_vote || self.options.check_quorum);
        if server.lease {
            out.set_timer(LEASE, self.options.timeout.min.0);
        }
    }

    /// Asks who would vote for it in the next term.
    fn canvass(&self, me: &mut Me<Self>, out: &mut impl Outbox<Message>) {
        me.state.take_role(Role::PreCandidate);
        self.await_leader(out);
        out.broadcast(Message::RequestPreVote { term: me.state.term + 1, log: self.log(me.index) });
    }

    fn stand(&self, me: &mut Me<Self>, out: &mut impl Outbox<Message>) {
        me.state.take_role(Role::Candidate);
        (me.state.term, me.state.voted, me.state.vote) = (me.state.term + 1, true, None);
        self.await_leader(out);
        out.broadcast(Message::RequestVote { term: me.state.term, log: self.log(me.index) });
    }

    fn wins(&self, server: &mut Server, voter: Port) -> bool {
        server.support[voter] = true;
        self.has_majority(server)
    }

    fn has_majority(&self, server: &Server) -> bool {
        1 + server.support.iter().filter(|&&supports| supports).count() >= self.majority
    }

    fn lead(&self, server: &mut Server, out: &mut impl Outbox<Message>) {
        server.take_role(Role::Leader);
        out.cancel_timer(ELECTION);
        self.beat(server, out);
        if self.options.check_quorum {
            self.count_answers(server, out);
        }
    }

    #[inline]
    fn beat(&self, server: &Server, out: &mut impl Outbox<Message>) {
        out.broadcast(Message::Heartbeat { term: server.term });
        out.set_timer(HEARTBEAT, self.heartbeat);
    }

    fn count_answers(&self, server: &mut Server, out: &mut impl Outbox<Message>) {
        server.support.fill(false);
        out.set_timer(QUORUM, self.options.timeout.min.0);
    }
}

impl Server {
    /// For a role in which it follows nobody, and has yet to gather support.
    fn take_role(&mut self, role: Role) {
        (self.role, self.follows, self.lease) = (role, None, false);
        self.support.fill(false);
    }
}
