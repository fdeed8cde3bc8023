//! The steps from one configuration.
//!
//! A row has a number for the state of each node, then one for the content of each link, and last what has been
//! used of the bounds.

use std::sync::{Mutex, MutexGuard};

use faultgap_rules::actors::{Actors, Event, Local, Stopped};
use faultgap_topology::{LinkId, NodeId};

use super::{
    cache::{Cache, Reply, slot},
    exploration::{Exploration, Unexplored},
    names::{CRASH, Names, RECOVER, START},
};
use crate::rows::{Batch, Column, Id, NoRoom, Rows};

/// The places after the links: how many nodes have started, timers fired, messages come twice and nodes crashed.
const STARTED: usize = 0;
const FIRED: usize = 1;
const DUPLICATED: usize = 2;
const CRASHED: usize = 3;

pub fn columns(Exploration { graph, bounds, .. }: &Exploration) -> Vec<Column> {
    let places =
        (0..graph.node_count() + graph.link_count()).map(|_| Column { values: 0..=1, is_open: true });
    let counts = [graph.node_count(), bounds.timers, bounds.duplicates, bounds.crashes];
    places.chain(counts.map(|most| Column { values: 0..=most.into(), is_open: false })).collect()
}

/// Why the steps from a row were not all taken.
pub enum StepError {
    NoRoom(NoRoom),
    Process(Stopped),
}

impl From<NoRoom> for StepError {
    fn from(need: NoRoom) -> Self {
        Self::NoRoom(need)
    }
}

impl From<Stopped> for StepError {
    fn from(why: Stopped) -> Self {
        Self::Process(why)
    }
}

impl From<StepError> for Unexplored {
    fn from(error: StepError) -> Self {
        let StepError::Process(why) = error else { unreachable!("the search makes room, and goes on") };
        Self::Process(why)
    }
}

/// Verdicts are forgotten once there are this many, so that they take less memory than the rows.
const MOST_VERDICTS: usize = 1 << 18;

/// One step from a row.
#[derive(Clone, Copy)]
pub struct Taken<'a> {
    pub node: NodeId,
    pub event: u32,
    /// For a message: it also stays in its link.
    pub is_copy: bool,
    pub reply: &'a Reply,
    /// Where it leads, packed.
    pub words: &'a [u64],
    pub broken: Option<&'static str>,
}

pub struct Stepper<'a> {
    pub task: &'a Exploration<'a>,
    names: &'a Mutex<Names>,
    rows: &'a Rows,
    pub actors: Box<dyn Actors>,
    cache: &'a mut Cache,
    /// Where the links and the counts begin in a row.
    links: usize,
    counts: usize,
    /// The row whose steps were last asked for, packed and unpacked, and the number of its nodes' states.
    pub words: Vec<u64>,
    pub row: Vec<i64>,
    network: u32,
}

impl<'a> Stepper<'a> {
    pub fn new(
        task: &'a Exploration<'a>,
        names: &'a Mutex<Names>,
        rows: &'a Rows,
        cache: &'a mut Cache,
    ) -> Self {
        let links = task.graph.node_count() as usize;
        let counts = links + task.graph.link_count() as usize;
        let (actors, row) = ((task.actors)(), vec![0; counts + CRASHED + 1]);
        Self { task, names, rows, actors, cache, links, counts, words: Vec::new(), row, network: 0 }
    }

    pub fn names(&self) -> MutexGuard<'a, Names> {
        self.names.lock().expect("no thread has panicked")
    }

    /// The row before any node has started.
    pub fn first_row(&mut self) -> Result<Vec<i64>, Stopped> {
        let mut row = vec![0; self.row.len()];
        for node in self.task.graph.nodes() {
            row[node as usize] = self.names().locals[node as usize].number(self.actors.initial(node)?).into();
        }
        Ok(row)
    }

    pub fn locals(&self, row: &[i64]) -> Vec<Local> {
        self.names()
            .locals
            .iter()
            .zip(row)
            .map(|(locals, &number)| locals.get(number as u32).clone())
            .collect()
    }

    #[inline]
    fn read(&mut self, id: Id) {
        self.rows.read(id, &mut self.words, &mut self.row);
        let Cache { networks, verdicts, .. } = &mut *self.cache;
        if verdicts.len().max(networks.len()) >= MOST_VERDICTS {
            verdicts.clear();
            networks.clear();
        }
        let (states, unused) = (&self.row[..self.links], networks.len() as u32);
        self.network =
            networks.get(states).copied().unwrap_or_else(|| *networks.entry(states.into()).or_insert(unused));
    }

    /// Shows `visit` each step from a row, and adds where it leads to `batch`. Nodes start in turn, before anything else
    /// happens.
    #[inline]
    pub fn steps(
        &mut self,
        id: Id,
        batch: &mut Batch,
        visit: &mut impl FnMut(Taken),
    ) -> Result<(), StepError> {
        self.read(id);
        let (graph, bounds) = (self.task.graph, self.task.bounds);
        let used = [STARTED, FIRED, DUPLICATED, CRASHED].map(|count| self.row[self.counts + count] as u32);
        if used[STARTED] < graph.node_count() {
            return self.react((used[STARTED], START), None, Some(STARTED), batch, visit);
        }
        for node in graph.nodes() {
            let (mut timers, is_down) = self.flags(node, self.row[node as usize] as u32);
            if is_down {
                self.react((node, RECOVER), None, None, batch, visit)?;
                continue;
            }
            for link in graph.links(node).map(|link| graph.reverse(link)) {
                let (first, end) = self.choices(link, self.row[self.links + link as usize] as u32);
                for index in first..end {
                    let [event, without, with] = self.cache.arrivals[index as usize];
                    self.react((node, event), Some((link, without)), None, batch, visit)?;
                    if used[DUPLICATED] < bounds.duplicates {
                        self.react((node, event), Some((link, with)), Some(DUPLICATED), batch, visit)?;
                    }
                }
            }
            while used[FIRED] < bounds.timers && timers != 0 {
                self.react((node, timers.trailing_zeros()), None, Some(FIRED), batch, visit)?;
                timers &= timers - 1;
            }
            if used[CRASHED] < bounds.crashes {
                self.react((node, CRASH), None, Some(CRASHED), batch, visit)?;
            }
        }
        Ok(())
    }

    /// `arrival` has the link that a message comes from, and what it then holds. `count` is what the step uses up.
    #[inline(always)]
    fn react(
        &mut self,
        (node, event): (NodeId, u32),
        arrival: Option<(LinkId, u32)>,
        count: Option<usize>,
        batch: &mut Batch,
        visit: &mut impl FnMut(Taken),
    ) -> Result<(), StepError> {
        let (before, packing) = (self.row[node as usize] as u32, &self.rows.packing);
        let (first, end) = match *self.cache.reactions[node as usize].at(before, event) {
            Some(known) => known,
            None => self.learn(node, before, event)?,
        };
        for index in first as usize..end as usize {
            let (words, after) = (batch.push(&self.words), self.cache.replies[index].local);
            packing.set(words, node as usize, after.into())?;
            if let Some((link, rest)) = arrival {
                packing.set(words, self.links + link as usize, rest.into())?;
            }
            if let Some(count) = count {
                packing.set(words, self.counts + count, self.row[self.counts + count] + 1)?;
            }
            for send in 0..self.cache.replies[index].sends.len() {
                let (link, message) = self.cache.replies[index].sends[send];
                let place = self.links + link as usize;
                let content = self.add(link, packing.get(words, place) as u32, message);
                packing.set(words, place, content.into())?;
            }
            let broken = if after == before { None } else { self.verdict(node, after)? };
            let is_copy = count == Some(DUPLICATED);
            visit(Taken { node, event, is_copy, reply: &self.cache.replies[index], words, broken });
        }
        Ok(())
    }

    #[cold]
    fn learn(&mut self, node: NodeId, before: u32, number: u32) -> Result<(u32, u32), Stopped> {
        let (graph, index) = (self.task.graph, node as usize);
        let event = self.names().events[index].get(number).clone();
        let mut local = self.names().locals[index].get(before).clone();
        match event {
            Event::Timer(timer) => local.timers &= !(1 << timer),
            Event::Crash => (local.timers, local.is_down) = (0, true),
            Event::Recover => local.is_down = false,
            Event::Start | Event::Message(..) => {}
        }
        let reactions = self.actors.reactions(node, &local, &event)?;
        assert!(!reactions.is_empty(), "a node answers every event");
        let (mut names, replies) = (self.names(), &mut self.cache.replies);
        let first = replies.len();
        for reaction in reactions {
            let send = |(port, message): (u32, Vec<u8>)| {
                let link = graph.links(node).start + port;
                let target = graph.target(link);
                let its_port = graph.reverse(link) - graph.links(target).start;
                (link, names.events[target as usize].number(Event::Message(its_port, message)))
            };
            let sends: Vec<_> = reaction.sends.into_iter().map(send).collect();
            let local = names.locals[index].number(reaction.local);
            if !replies[first..].iter().any(|known| known.local == local && known.sends == sends) {
                replies.push(Reply { local, sends, draws: reaction.draws });
            }
        }
        Ok(*self.cache.reactions[index].at(before, number).insert((first as u32, replies.len() as u32)))
    }

    #[inline(always)]
    fn flags(&mut self, node: NodeId, local: u32) -> (u16, bool) {
        *slot(&mut self.cache.flags[node as usize], local).get_or_insert_with(|| {
            let names = self.names.lock().expect("no thread has panicked");
            let local = names.locals[node as usize].get(local);
            (local.timers, local.is_down)
        })
    }

    /// Of equal messages, only the first need be tried. A link that keeps order loses all that a message overtakes.
    #[inline(always)]
    fn choices(&mut self, link: LinkId, content: u32) -> (u32, u32) {
        slot(&mut self.cache.choices[link as usize], content)
            .unwrap_or_else(|| self.learn_choices(link, content))
    }

    #[cold]
    fn learn_choices(&mut self, link: LinkId, content: u32) -> (u32, u32) {
        let Cache { choices, arrivals, .. } = &mut *self.cache;
        let contents = &mut self.names.lock().expect("no thread has panicked").contents[link as usize];
        let (held, first) = (contents.get(content).clone(), arrivals.len() as u32);
        for place in (0..held.len()).filter(|&place| !held[..place].contains(&held[place])) {
            let ahead = if (self.task.keeps_order)(link) { &[] } else { &held[..place] };
            let [without, with] = [1, 0].map(|gone| contents.number([ahead, &held[place + gone..]].concat()));
            arrivals.push([held[place], without, with]);
        }
        *slot(&mut choices[link as usize], content).insert((first, arrivals.len() as u32))
    }

    #[inline(always)]
    fn add(&mut self, link: LinkId, content: u32, message: u32) -> u32 {
        let known = self.cache.additions[link as usize].get(&(content, message)).copied();
        known.unwrap_or_else(|| self.learn_addition(link, content, message))
    }

    #[cold]
    fn learn_addition(&mut self, link: LinkId, content: u32, message: u32) -> u32 {
        let names = &mut *self.names.lock().expect("no thread has panicked");
        let mut held = names.contents[link as usize].get(content).clone();
        held.push(message);
        if !(self.task.keeps_order)(link) {
            held.sort_unstable();
        }
        let after = names.contents[link as usize].number(held);
        self.cache.additions[link as usize].insert((content, message), after);
        after
    }

    /// The invariant that is broken when `node` moves from `self.row` to the state `after`.
    #[inline(always)]
    fn verdict(&mut self, node: NodeId, after: u32) -> Result<Option<&'static str>, Stopped> {
        self.cache
            .verdicts
            .get(&(self.network, node, after))
            .copied()
            .map_or_else(|| self.judge(node, after), Ok)
    }

    #[cold]
    fn judge(&mut self, node: NodeId, after: u32) -> Result<Option<&'static str>, Stopped> {
        let (mut locals, state) =
            (self.locals(&self.row), self.names().locals[node as usize].get(after).clone());
        let before = std::mem::replace(&mut locals[node as usize], state);
        let broken = self.actors.broken(&locals, Some((node, &before)))?;
        self.cache.verdicts.insert((self.network, node, after), broken);
        Ok(broken)
    }
}
