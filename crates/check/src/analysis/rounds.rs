//! The most rounds from a configuration, from those of its successors.
//!
//! A round ends once every node that was enabled at its start has moved or been disabled. So the rounds still to come
//! depend on which nodes the present one waits for. But they differ by at most one: a round that waits for nobody is
//! over, and one that waits for all who are enabled is the first of a fresh count.
//!
//! Each configuration therefore has a `count` of rounds from a fresh start, and some *laggards*: each is a set of
//! nodes that stay enabled and still, on some way to a configuration that has the same count. A round under way is
//! followed by `count` more if it waits for no node of some such set, and otherwise by one fewer.

use std::{
    collections::{VecDeque, hash_map::Entry},
    sync::{Arc, Mutex},
};

use foldhash::{HashMap, fast::FixedState};
use indexmap::IndexSet;

use crate::{
    Case, Unfinished,
    space::{Id, Nodes, Space, Steps},
};

/// A count with its laggards. A small count with one set of low nodes is spelt out, and any other is in a [`RoundCounter`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rounds(pub u32);

const NODE_BITS: u32 = 20;
const FIRST_LISTED: u32 = 1 << 31;

impl Rounds {
    pub const SETTLED: Self = Self(0);
    pub const UNBOUNDED: Self = Self(u32::MAX);
}

/// Each entry is a count and then its laggards, in rising order.
type Entries = IndexSet<Box<[u64]>, FixedState>;

/// Works out rounds. Each thread has a clone, and they all understand each other's.
#[derive(Clone, Default)]
pub struct RoundCounter {
    shared: Arc<Mutex<Entries>>,
    /// The first of the shared entries.
    known: Entries,
    /// The entry under way: the highest count among the successors so far, and what is left of their laggards.
    count: u64,
    laggards: Vec<Nodes>,
}

impl RoundCounter {
    #[inline]
    pub fn count(&mut self, rounds: Rounds) -> Option<u64> {
        self.open(rounds, |count, _| Some(count)).flatten()
    }

    #[inline]
    fn open<T>(&mut self, rounds: Rounds, read: impl FnOnce(u64, &[Nodes]) -> T) -> Option<T> {
        Self::open_in(&mut self.known, &self.shared, rounds, read)
    }

    #[inline]
    fn open_in<T>(
        known: &mut Entries,
        shared: &Mutex<Entries>,
        rounds: Rounds,
        read: impl FnOnce(u64, &[Nodes]) -> T,
    ) -> Option<T> {
        let Some(index) = rounds.0.checked_sub(FIRST_LISTED).map(|index| index as usize) else {
            return Some(read((rounds.0 >> NODE_BITS).into(), &[(rounds.0 % (1 << NODE_BITS)).into()]));
        };
        if rounds == Rounds::UNBOUNDED {
            return None;
        } else if index >= known.len() {
            catch_up(known, &shared.lock().expect("no thread has panicked"));
        }
        Some(read(known[index][0], &known[index][1..]))
    }

    /// The rounds from a configuration, given those `after` each of its steps and the `highest` of them.
    #[inline]
    pub fn before(&mut self, steps: &Steps, highest: Rounds, after: impl Fn(Id) -> Rounds) -> Rounds {
        // Mostly all are spelt out, and one set of laggards is within every other. That takes no branches to find.
        if highest.0 < FIRST_LISTED - (1 << NODE_BITS) && steps.enabled >> NODE_BITS == 0 {
            let (count, mut least, mut common) =
                (highest.0 >> NODE_BITS << NODE_BITS, Nodes::MAX, Nodes::MAX);
            steps.for_each_outcome(|index, action, outcome| {
                let Rounds(rounds) = after(outcome.to);
                let set =
                    steps.unfold(index, (rounds % (1 << NODE_BITS)).into()) & steps.enabled & !action.movers;
                let set = std::hint::select_unpredictable(rounds >= count, set, Nodes::MAX);
                (least, common) = (least.min(set), common & set);
            });
            if least == common {
                let fresh = (1 << NODE_BITS) + steps.enabled;
                return Rounds(count + std::hint::select_unpredictable(least == 0, fresh, least) as u32);
            }
        }
        self.begin();
        self.add(steps, steps.enabled, |id| Some(after(id)));
        self.end(steps.enabled)
    }

    #[inline]
    pub fn begin(&mut self) {
        self.count = 0;
        self.laggards.clear();
    }

    /// Takes in each of the `steps`, after which only the `waiting` nodes can lag. `after` may leave one out.
    #[inline]
    pub fn add(&mut self, steps: &Steps, waiting: Nodes, after: impl Fn(Id) -> Option<Rounds>) {
        let Self { shared, known, count: most, laggards } = self;
        let mut index = 0;
        for (action, outcomes) in steps.each() {
            for outcome in outcomes {
                index += 1;
                let Some(rounds) = after(outcome.to) else { continue };
                let read = Self::open_in(known, shared, rounds, |count, sets| {
                    if count > *most {
                        *most = count;
                        laggards.clear();
                    }
                    if count == *most {
                        let left = |&set: &Nodes| steps.unfold(index - 1, set) & waiting & !action.movers;
                        sets.iter().map(left).for_each(|set| keep_least(laggards, set));
                    }
                });
                if read.is_none() {
                    return *most = u64::MAX;
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0 && self.laggards.is_empty()
    }

    /// The rounds from a configuration with the steps taken in, in which the `waiting` nodes are enabled.
    #[inline]
    pub fn end(&mut self, waiting: Nodes) -> Rounds {
        debug_assert!(self.count == u64::MAX || self.laggards.iter().all(|set| set & !waiting == 0));
        if self.count == u64::MAX {
            return Rounds::UNBOUNDED;
        } else if self.laggards[0] == 0 {
            // A whole round can pass at no cost to the count.
            (self.count, self.laggards[0]) = (self.count + 1, waiting);
        }
        if let [only] = self.laggards[..]
            && only >> NODE_BITS == 0
            && self.count < u64::from(FIRST_LISTED >> NODE_BITS)
        {
            return Rounds((self.count << NODE_BITS | only) as u32);
        }
        self.laggards.sort_unstable();
        self.laggards.insert(0, self.count);
        let index = self.known.get_index_of(&self.laggards[..]).unwrap_or_else(|| {
            let mut shared = self.shared.lock().expect("no thread has panicked");
            let index = shared.insert_full(self.laggards[..].into()).0;
            catch_up(&mut self.known, &shared);
            index
        });
        Rounds(FIRST_LISTED + index as u32)
    }

    /// A run from `start` that takes all its rounds, which have a bound.
    pub fn longest(
        &mut self,
        space: &mut Space,
        start: Id,
        of: impl Fn(Id) -> Rounds,
    ) -> Result<Case, Unfinished> {
        let (mut here, mut path, mut steps) = (space.unfolded(start), Vec::new(), Steps::default());
        while let Some(later) = self.count(of(space.folded(here))).and_then(|count| count.checked_sub(1)) {
            // Breadth first through one round, by the steps that leave as many to come.
            let (mut queue, mut came_by) = (VecDeque::from([(here, Nodes::MAX)]), HashMap::default());
            let end = loop {
                let (id, owed) = queue.pop_front().expect("the count came from some run");
                space.expand_unfolded(id, &mut steps)?;
                if owed & steps.enabled == 0 || space.legitimacy(space.folded(id)).settled {
                    break (id, owed);
                }
                let movers =
                    steps.each().flat_map(|(action, all)| all.iter().map(|one| (action.movers, one.to)));
                for (index, (movers, to)) in movers.enumerate() {
                    let owed_then = owed & steps.enabled & !movers;
                    let to_come = self.open(of(space.folded(to)), |count, sets| {
                        count
                            - u64::from(sets.iter().all(|&set| space.unfold_nodes(to, set) & owed_then != 0))
                    });
                    if let (true, Entry::Vacant(unseen)) =
                        (to_come == Some(later), came_by.entry((to, owed_then)))
                    {
                        unseen.insert(((id, owed), index));
                        queue.push_back((to, owed_then));
                    }
                }
            };
            let backwards = std::iter::successors(came_by.get(&end), |(earlier, _)| came_by.get(earlier));
            let first = path.len();
            path.extend(backwards.map(|&(_, index)| index));
            path[first..].reverse();
            here = end.0;
        }
        space.unfolded_case(space.unfolded(start), &path)
    }
}

#[cold]
fn catch_up(known: &mut Entries, shared: &Entries) {
    known.extend(shared.iter().skip(known.len()).cloned());
}

/// Adds `set` to `sets`, of which none then contains another.
#[inline]
fn keep_least(sets: &mut Vec<Nodes>, set: Nodes) {
    if sets.iter().all(|known| known & !set != 0) {
        sets.retain(|known| set & !known != 0);
        sets.push(set);
    }
}
