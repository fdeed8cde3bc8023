//! How often something happens to a message.

use faultgap_settings::{Probability, Problem};
use rand::Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Stream;

/// A probability, or a model of which messages are hit.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Chance {
    /// Each message independently.
    #[serde(rename = "_scalar")]
    Independent(Probability),
    /// In runs, by a two-state chain on each direction of each link.
    Bursty {
        /// The long-run share of messages that are hit.
        rate: Probability,
        /// The mean length of a run of hits.
        burst: f64,
    },
}

/// What one link remembers for a bursty chance: whether the last message was hit, if there was one.
pub type Streak = Option<bool>;

impl Chance {
    pub const NEVER: Self = Self::Independent(Probability(0.0));

    pub fn check(self) -> Result<Self, Problem> {
        match self {
            Self::Bursty { burst, .. } if burst < 1.0 => Err(Problem::at("burst", "must be at least 1")),
            Self::Bursty { rate: Probability(rate), burst } if rate > burst * (1.0 - rate) + 1e-12 => {
                let most = burst / (burst + 1.0);
                Err(Problem::at(
                    "rate",
                    format!("bursts of {burst} cannot hit more than {most:.3} of the messages"),
                )
                .hint("lower `rate` or raise `burst`"))
            }
            _ if self.rate() == 0.0 => Ok(Self::NEVER),
            _ => Ok(self),
        }
    }

    pub fn rate(self) -> f64 {
        let (Self::Independent(rate) | Self::Bursty { rate, .. }) = self;
        rate.0
    }

    pub fn has_memory(self) -> bool {
        matches!(self, Self::Bursty { .. })
    }

    /// Whether the next message is hit. Takes exactly one draw.
    pub fn hits(self, streak: &mut Streak, draws: &mut Stream) -> bool {
        let probability = match (self, *streak) {
            (Self::Independent(Probability(0.0)), _) => {
                draws.next_u64();
                return false;
            }
            (Self::Bursty { burst, .. }, Some(true)) => 1.0 - 1.0 / burst,
            (Self::Bursty { rate, burst }, Some(false)) => rate.0 / (burst * (1.0 - rate.0)),
            _ => self.rate(),
        };
        *streak.insert(Threshold::new(probability).hits(draws))
    }
}

/// A probability in the form that is quickest to test.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Threshold(u64);

impl Threshold {
    pub fn new(probability: f64) -> Self {
        Self((probability * (1u64 << 63) as f64) as u64)
    }

    #[inline(always)]
    pub fn hits(self, draws: &mut Stream) -> bool {
        draws.next_u64() >> 1 < self.0
    }
}
