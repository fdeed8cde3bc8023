//! What one layer of settings says of a link, and how layers stack.

use std::hash::{Hash, Hasher};

use bitflags::bitflags;
use faultgap_settings::Bandwidth;

use super::{Chance, Delay, jitter::Jitter};

/// Checked settings, any of which may be left to a lower layer.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Changes {
    pub latency: Option<LinkLatency>,
    pub jitter: Option<Jitter>,
    pub loss: Option<Chance>,
    pub duplicate: Option<Chance>,
    pub reorder: Option<Chance>,
    pub corrupt: Option<Chance>,
    pub fifo: Option<bool>,
    pub bandwidth: Option<Bandwidth>,
    pub queue: Option<u32>,
    pub message_size: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum LinkLatency {
    Drawn(Delay),
    /// A constant that is kept with each link, so that links which differ only in it are of one class.
    OwnConstant,
}

bitflags! {
    /// A set of the fields of [`Changes`], in their order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Keys: u16 {
        const LATENCY = 1;
        const JITTER = 1 << 1;
        const LOSS = 1 << 2;
        const DUPLICATE = 1 << 3;
        const REORDER = 1 << 4;
        const CORRUPT = 1 << 5;
        const FIFO = 1 << 6;
        const BANDWIDTH = 1 << 7;
        const QUEUE = 1 << 8;
        const MESSAGE_SIZE = 1 << 9;
    }
}

impl Keys {
    /// Those that matter only on a link with a bandwidth.
    pub fn of_sending() -> Self {
        Self::QUEUE | Self::MESSAGE_SIZE
    }

    /// A single key, as scenarios write it.
    pub fn name(self) -> String {
        self.iter_names().map(|(name, _)| name.to_lowercase()).collect()
    }
}

impl Changes {
    /// The fields that it sets.
    pub fn keys(&self) -> Keys {
        self.unlike(&Self::default())
    }

    /// The fields in which the two differ.
    pub fn unlike(&self, other: &Self) -> Keys {
        let differ = [
            self.latency != other.latency,
            self.jitter != other.jitter,
            self.loss != other.loss,
            self.duplicate != other.duplicate,
            self.reorder != other.reorder,
            self.corrupt != other.corrupt,
            self.fifo != other.fifo,
            self.bandwidth != other.bandwidth,
            self.queue != other.queue,
            self.message_size != other.message_size,
        ];
        Keys::from_bits_retain(differ.into_iter().rev().fold(0, |higher, bit| higher << 1 | u16::from(bit)))
    }

    /// These settings, with those of `lower` where they have none.
    pub fn over(&self, lower: &Self) -> Self {
        Self {
            latency: self.latency.as_ref().or(lower.latency.as_ref()).cloned(),
            jitter: self.jitter.as_ref().or(lower.jitter.as_ref()).cloned(),
            loss: self.loss.or(lower.loss),
            duplicate: self.duplicate.or(lower.duplicate),
            reorder: self.reorder.or(lower.reorder),
            corrupt: self.corrupt.or(lower.corrupt),
            fifo: self.fifo.or(lower.fifo),
            bandwidth: self.bandwidth.or(lower.bandwidth),
            queue: self.queue.or(lower.queue),
            message_size: self.message_size.or(lower.message_size),
        }
    }

    pub fn delay(&self) -> Option<&Delay> {
        if let Some(LinkLatency::Drawn(delay)) = &self.latency { Some(delay) } else { None }
    }

    pub fn chances(&self) -> [Option<Chance>; 4] {
        [self.loss, self.duplicate, self.reorder, self.corrupt]
    }

    /// Whether one message's fate can depend on another's.
    pub fn has_memory(&self) -> bool {
        self.fifo == Some(true)
            || self.bandwidth.is_some()
            || self.chances().into_iter().flatten().any(Chance::has_memory)
    }
}

/// No setting is ever NaN.
impl Eq for Changes {}

impl Hash for Changes {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.delay().map(|delay| (delay.mean, delay.longest)).hash(state);
        self.jitter.as_ref().map(|jitter| (jitter.mean(0), jitter.most())).hash(state);
        self.chances().map(|chance| chance.map(|chance| chance.rate().to_bits())).hash(state);
        (self.fifo, self.bandwidth, self.queue, self.message_size).hash(state);
    }
}
