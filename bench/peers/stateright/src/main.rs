//! Counts the states of Raft's election on three nodes, as `faultgap check` bounds them:
//! `stateright-peer bfs|dfs TIMERS DUPLICATES CRASHES`. A state is flat and small, which is quicker than stateright's actors.

use stateright::{Checker, Model, Property};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const NOBODY: u8 = 3;
/// The most messages in flight.
const ROOM: usize = 30;

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
enum Role {
    #[default]
    Follower,
    Candidate,
    Leader,
}

/// A node that is up has one timer set, which its role decides. A candidate leads with the first vote that it gets.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
struct Server {
    role: Role,
    follows: u8,
    term: u8,
    vote: u8,
    is_down: bool,
}

const REQUEST: u16 = 0;
const REFUSAL: u16 = 1;
const GRANT: u16 = 2;
const HEARTBEAT: u16 = 3;
const ACK: u16 = 4;

#[derive(Clone, Debug, Hash, PartialEq, Eq)]
struct Cluster {
    servers: [Server; 3],
    /// In falling order, and then zeros. Each has four bits for its sender, receiver, kind and term.
    messages: [u16; ROOM],
    /// Timers, duplicates and crashes.
    left: [u8; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Deliver(usize),
    Duplicate(usize),
    TimeOut(u8),
    Crash(u8),
    Recover(u8),
}

impl Cluster {
    fn send(&mut self, from: u8, to: u8, kind: u16) {
        let term = self.servers[usize::from(from)].term;
        let message = u16::from(from) << 12 | u16::from(to) << 8 | kind << 4 | u16::from(term);
        assert_eq!(self.messages[ROOM - 1], 0);
        let place = self.messages.partition_point(|&other| other > message);
        self.messages.copy_within(place..ROOM - 1, place + 1);
        self.messages[place] = message;
    }

    fn broadcast(&mut self, from: u8, kind: u16) {
        (0..3).filter(|&to| to != from).for_each(|to| self.send(from, to, kind));
    }

    fn receive(&mut self, message: u16) {
        let [from, node, kind, term] = [12, 8, 4, 0].map(|shift| (message >> shift & 15) as u8);
        let server = &mut self.servers[usize::from(node)];
        if term > server.term {
            *server = Server { role: Role::Follower, follows: NOBODY, term, vote: NOBODY, is_down: false };
        }
        let is_current = term == server.term;
        match u16::from(kind) {
            REQUEST if is_current && (server.vote == NOBODY || server.vote == from) => {
                server.vote = from;
                self.send(node, from, GRANT);
            }
            REQUEST => self.send(node, from, REFUSAL),
            GRANT if is_current && server.role == Role::Candidate => {
                server.role = Role::Leader;
                self.broadcast(node, HEARTBEAT);
            }
            HEARTBEAT => {
                if is_current {
                    (server.role, server.follows) = (Role::Follower, from);
                }
                self.send(node, from, ACK);
            }
            _ => {}
        }
    }
}

struct Raft([u8; 3]);

impl Model for Raft {
    type State = Cluster;
    type Action = Action;

    fn init_states(&self) -> Vec<Cluster> {
        let server = Server { role: Role::Follower, follows: NOBODY, term: 0, vote: NOBODY, is_down: false };
        vec![Cluster { servers: [server; 3], messages: [0; ROOM], left: self.0 }]
    }

    fn actions(&self, cluster: &Cluster, actions: &mut Vec<Action>) {
        let [timers, duplicates, crashes] = cluster.left.map(|left| left > 0);
        for (place, &message) in cluster.messages.iter().enumerate().take_while(|(_, message)| **message != 0) {
            let is_first = place == 0 || cluster.messages[place - 1] != message;
            if is_first && !cluster.servers[usize::from(message >> 8 & 15)].is_down {
                actions.push(Action::Deliver(place));
                actions.extend(duplicates.then_some(Action::Duplicate(place)));
            }
        }
        for (node, server) in (0..).zip(&cluster.servers) {
            actions.extend(server.is_down.then_some(Action::Recover(node)));
            actions.extend((timers && !server.is_down).then_some(Action::TimeOut(node)));
            actions.extend((crashes && !server.is_down).then_some(Action::Crash(node)));
        }
    }

    fn next_state(&self, cluster: &Cluster, action: Action) -> Option<Cluster> {
        let mut next = cluster.clone();
        match action {
            Action::Deliver(place) => {
                next.messages.copy_within(place + 1.., place);
                next.messages[ROOM - 1] = 0;
                next.receive(cluster.messages[place]);
            }
            Action::Duplicate(place) => {
                next.left[1] -= 1;
                next.receive(cluster.messages[place]);
            }
            Action::TimeOut(node) => {
                next.left[0] -= 1;
                let server = &mut next.servers[usize::from(node)];
                if server.role == Role::Leader {
                    next.broadcast(node, HEARTBEAT);
                } else {
                    *server = Server { role: Role::Candidate, follows: NOBODY, term: server.term + 1, vote: node, ..*server };
                    next.broadcast(node, REQUEST);
                }
            }
            Action::Crash(node) => {
                next.left[2] -= 1;
                next.servers[usize::from(node)].is_down = true;
            }
            Action::Recover(node) => {
                let server = &mut next.servers[usize::from(node)];
                *server = Server { role: Role::Follower, follows: NOBODY, is_down: false, ..*server };
            }
        }
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::<Self>::always("one leader per term", |_, cluster| {
            let terms = cluster.servers.map(|server| (server.role == Role::Leader).then_some(server.term));
            (0..3).all(|node| terms[node].is_none() || terms[node] != terms[(node + 1) % 3])
        })]
    }
}

fn main() {
    let bounds: Vec<u8> = std::env::args().skip(2).map(|bound| bound.parse().expect("a small number")).collect();
    let checker = Raft(bounds.try_into().expect("three bounds")).checker().threads(1);
    match std::env::args().nth(1).as_deref() {
        Some("dfs") => finish(checker.spawn_dfs()),
        _ => finish(checker.spawn_bfs()),
    }
}

fn finish(checker: impl Checker<Raft>) {
    let checker = checker.join();
    checker.assert_properties();
    println!("{}", checker.unique_state_count());
}
