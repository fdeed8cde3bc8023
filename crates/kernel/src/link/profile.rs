//! All the settings of a link, in the form that a send reads.

use std::sync::Arc;

use faultgap_settings::Bandwidth;
use faultgap_topology::LinkId;
use rand::Rng;

use super::{Chance, Delay, chance::Threshold, changes::Changes, jitter::Jitter, stack::PerLink};
use crate::{Stream, Time};

/// What the mean latency takes a message's encoded size to be, in bytes. It is about that of a transport's frame.
const USUAL_SIZE: u32 = 32;

/// The settings of one direction of a link.
#[derive(Clone, Debug)]
pub(crate) struct Profile {
    /// With the jitter in it, unless it is [`Delay::OWN`].
    latency: Delay,
    jitter: Option<Jitter>,
    pub loss: Chance,
    pub duplicate: Chance,
    pub reorder: Chance,
    pub corrupt: Chance,
    pub fifo: bool,
    pub capacity: Option<Capacity>,
    /// The loss rate, if latency and independent loss are all that this link does.
    pub only_loss: Option<Threshold>,
}

/// How much a link can carry.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    pub bandwidth: Bandwidth,
    pub queue: Option<u32>,
    pub message_size: Option<u32>,
}

/// The profile of each link of one graph.
pub(crate) struct Profiles {
    /// The network's own, kept at hand.
    pub(super) default: Profile,
    /// By link. Empty if every link has the default.
    pub(super) links: Arc<[PerLink]>,
    pub(super) classes: Vec<Profile>,
}

/// A link's profile, with what is the link's own.
#[derive(Clone, Copy)]
pub(super) struct Link<'a> {
    pub profile: &'a Profile,
    constant: Time,
}

impl Profile {
    /// `base` is the network's own settings.
    pub(super) fn new(class: &Changes, base: &Changes) -> Self {
        let all = class.over(base);
        let jitter = all.jitter.clone().filter(|jitter| *jitter != Jitter::NONE);
        let [loss, duplicate, reorder, corrupt] = all.chances().map(|chance| chance.unwrap_or(Chance::NEVER));
        let is_simple = !all.has_memory() && [duplicate, reorder, corrupt] == [Chance::NEVER; 3];
        let Changes { bandwidth, queue, message_size, .. } = all;
        Self {
            latency: match (all.delay(), &jitter) {
                (None, _) => Delay::OWN,
                (Some(latency), None) => latency.clone(),
                (Some(latency), Some(jitter)) => latency.with(jitter),
            },
            jitter,
            loss,
            duplicate,
            reorder,
            corrupt,
            fifo: all.fifo == Some(true),
            capacity: bandwidth.map(|bandwidth| Capacity { bandwidth, queue, message_size }),
            only_loss: is_simple.then(|| Threshold::new(loss.rate())),
        }
    }

    pub fn has_memory(&self) -> bool {
        let chances = [self.loss, self.duplicate, self.reorder, self.corrupt];
        self.fifo || self.capacity.is_some() || chances.into_iter().any(Chance::has_memory)
    }

    /// How long a usual message keeps the link busy.
    pub(super) fn sending_time(&self) -> Time {
        self.capacity.map_or(0, |Capacity { bandwidth, message_size, .. }| {
            bandwidth.time_for(message_size.unwrap_or(USUAL_SIZE).into()).0
        })
    }

    pub(super) fn on(&self, own: PerLink) -> Link<'_> {
        Link { profile: self, constant: own.constant }
    }
}

impl Profiles {
    #[inline(always)]
    pub fn of(&self, link: LinkId) -> &Profile {
        self.links.get(link as usize).map_or(&self.default, |own| &self.classes[own.class as usize])
    }

    /// One message's time on the wire. `profile` is that [`of`](Self::of) the link.
    #[inline(always)]
    pub fn delay(&self, link: LinkId, profile: &Profile, draws: &mut Stream) -> Time {
        profile.latency.sample_or(draws, |draws| self.own_delay(link, profile, draws))
    }

    #[inline(never)]
    fn own_delay(&self, link: LinkId, profile: &Profile, draws: &mut Stream) -> Time {
        let constant = self.links[link as usize].constant;
        match &profile.jitter {
            Some(jitter) => jitter.sample(draws, |_| constant),
            None => {
                // It takes a draw as it would in a `Delay`, so that later draws do not depend on where it is kept.
                draws.next_u64();
                constant
            }
        }
    }

    pub fn any(&self, test: impl Fn(&Profile) -> bool) -> bool {
        if self.links.is_empty() { test(&self.default) } else { self.classes.iter().any(test) }
    }
}

impl Link<'_> {
    /// The mean time from a send on the idle link to its arrival.
    pub(super) fn mean(self) -> Time {
        let Profile { latency, jitter, .. } = self.profile;
        self.profile.sending_time()
            + match self.constant {
                0 => latency.mean,
                constant => jitter.as_ref().map_or(constant, |jitter| jitter.mean(constant)),
            }
    }

    /// The longest time on the wire, if there is a bound.
    pub(super) fn longest(self) -> Option<Time> {
        match self.constant {
            0 => self.profile.latency.longest,
            constant => Some(constant + self.profile.jitter.as_ref().map_or(Some(0), Jitter::most)?),
        }
    }

    /// Every message takes the same time on the wire.
    pub(super) fn is_steady(self) -> bool {
        let Profile { latency, jitter, reorder, .. } = self.profile;
        (self.constant > 0 || latency.constant().is_some()) && jitter.is_none() && *reorder == Chance::NEVER
    }
}
