//! The link rules in force, and what they make of a message.

use std::collections::BTreeMap;

use faultgap_settings::{Duration, Value};
use faultgap_topology::{Graph, LinkId};
use slab::Slab;

use super::{FORGED, GARBLED, UNCOUNTED, fate::Sending};
use crate::{
    Time,
    fault::{Action, Effect, Intercept, Passage, Verdict},
    trace::Cause,
};

/// The verdicts of several rules together. The default lets a message pass.
#[derive(Clone, Copy, Default)]
pub struct Ruling {
    pub cut: Option<Cause>,
    pub held: Time,
    pub duplicates: u64,
    pub flags: u32,
}

impl Ruling {
    #[inline(always)]
    pub fn only_delays(&self) -> bool {
        self.cut.is_none() && self.duplicates == 0 && self.flags == 0
    }
}

/// A message is shown only to the rules for its link, so that a fault on each link costs no more than one on all.
#[derive(Default)]
pub struct LinkRules {
    rules: Slab<Intercept>,
    /// From a rule's number to its place in `rules`. The lists below hold places.
    places: BTreeMap<u64, usize>,
    everywhere: Vec<usize>,
    by_link: Vec<Vec<usize>>,
    /// For each link, the latest time at which a fault has kept something from arriving. Zero is never.
    hampered: Vec<Time>,
    /// What rules have asked to be done, each for its thread.
    pub calls: Vec<(usize, Action)>,
}

impl LinkRules {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub fn add(&mut self, number: u64, intercept: Intercept) {
        let place = self.rules.vacant_key();
        for &link in intercept.interference.links.iter().flatten() {
            entry(&mut self.by_link, link).push(place);
        }
        self.everywhere.extend(intercept.interference.links.is_none().then_some(place));
        self.places.insert(number, self.rules.insert(intercept));
    }

    pub fn lift(&mut self, number: u64) {
        let Some(place) = self.places.remove(&number) else { return };
        let leave = |places: &mut Vec<usize>| places.retain(|&other| other != place);
        match self.rules.remove(place).interference.links {
            Some(links) => links.into_iter().for_each(|link| leave(&mut self.by_link[link as usize])),
            None => leave(&mut self.everywhere),
        }
    }

    pub fn note_hampered(&mut self, link: LinkId, until: Time) {
        let latest = entry(&mut self.hampered, link);
        *latest = until.max(*latest).max(1);
    }

    pub fn has_hampered(&self, link: LinkId, since: Time) -> bool {
        self.hampered.get(link as usize).is_some_and(|&latest| latest >= since.max(1))
    }

    /// What the rules do to the message as a whole, and what they do to one copy of it. Those for whole messages
    /// are asked only with the first copy. `is_heard` says that the receiver is up.
    #[inline(always)]
    pub fn rule_on(
        &mut self,
        sending: Sending,
        copy: u64,
        is_heard: bool,
        graph: &Graph,
        message: &dyn Fn() -> Value,
    ) -> [Ruling; 2] {
        let Sending { link, time: now, flags, .. } = sending;
        let (heartbeat, key) = (flags & UNCOUNTED != 0, sending.key_of_copy(copy));
        let (mut rulings, mut hampers) = ([Ruling::default(); 2], false);
        for &place in self.everywhere.iter().chain(self.by_link.get(link as usize).into_iter().flatten()) {
            let Intercept { state, interference, thread, episode, key: own_key, rule } =
                &mut self.rules[place];
            if copy > 0 && !interference.each_copy {
                continue;
            }
            let (keys, thread, calls) = ([key, *own_key], *thread, &mut self.calls);
            let ruling = &mut rulings[usize::from(interference.each_copy)];
            let verdict = rule(&mut Passage { now, link, heartbeat, graph, keys, message, thread, calls });
            let misleads = !state.is_adopted.get();
            match verdict {
                Verdict::Pass => continue,
                Verdict::Delay(delay) => ruling.held = delay.saturating_add(ruling.held).min(Duration::MAX.0),
                Verdict::Drop => ruling.cut = ruling.cut.or(Some(Cause::Fault(*episode))),
                Verdict::Duplicate => ruling.duplicates += 1,
                // The lies of a damaged node are part of that node's spread, and no origin of their own.
                Verdict::Garble if !misleads || interference.effect == Effect::Damage => {
                    ruling.flags |= GARBLED
                }
                Verdict::Garble => ruling.flags |= GARBLED | FORGED,
            }
            state.has_acted.set(state.has_acted.get() | is_heard);
            hampers |= misleads & matches!(verdict, Verdict::Drop | Verdict::Delay(_));
        }
        if hampers {
            self.note_hampered(link, now);
        }
        rulings
    }
}

fn entry<T: Default>(table: &mut Vec<T>, link: LinkId) -> &mut T {
    if table.len() <= link as usize {
        table.resize_with(link as usize + 1, T::default);
    }
    &mut table[link as usize]
}
