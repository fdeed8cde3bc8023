//! Variation on top of a link's latency.

use faultgap_settings::{Duration, Files, Problem};

use super::{Delay, Latency, latency::below};
use crate::{Stream, Time};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Jitter {
    /// Evenly up to this far either way, as with netem. A delay that would be negative is one tick.
    Spread(Time),
    Added(Delay),
}

impl Jitter {
    pub const NONE: Self = Self::Spread(0);

    pub fn new(written: &Latency, files: &Files) -> Result<Self, Problem> {
        match written {
            Latency::Constant(Duration(spread)) => Ok(Self::Spread(*spread)),
            distribution => distribution.prepare(files).map(Self::Added),
        }
    }

    /// A constant `latency` must take no draw here. With a spread, it then has the draws of a `uniform` one.
    #[inline]
    pub fn sample(&self, draws: &mut Stream, latency: impl FnOnce(&mut Stream) -> Time) -> Time {
        match *self {
            Self::Spread(spread) => {
                (below(2 * spread + 1, draws) + latency(draws)).saturating_sub(spread).max(1)
            }
            Self::Added(ref added) => added.sample(draws) + latency(draws),
        }
    }

    /// The mean delay, given that of the latency.
    pub fn mean(&self, latency: Time) -> Time {
        match *self {
            Self::Spread(spread) if spread > latency => {
                (u128::from(latency + spread).pow(2) / u128::from(4 * spread)) as Time
            }
            Self::Spread(_) => latency,
            Self::Added(ref added) => latency + added.mean,
        }
    }

    /// The most that it adds, if there is a bound.
    pub fn most(&self) -> Option<Time> {
        match self {
            Self::Spread(spread) => Some(*spread),
            Self::Added(added) => added.longest,
        }
    }
}
