//! Distributions of delay.

use std::sync::Arc;

use faultgap_settings::{Duration, Files, Problem, Within, decode};
use faultgap_topology::TimeUnit;
use rand::{Rng, RngExt};
use rand_distr::{Distribution, Exp1, LogNormal, Normal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    jitter::Jitter,
    samples::{Reading, Samples},
};
use crate::{Stream, Time};

/// From here on, floats are one apart.
const WHOLE: f64 = (1u64 << 52) as f64;
/// No exponential draw is 64 times its mean, so up to this mean all stay below [`WHOLE`]. It is about 19 hours.
const LONGEST_QUICK_MEAN: Time = 1 << 46;
/// From this mean on, about a millisecond, a base of one tick in place of none is a millionth of the delay.
const TICK_IS_NEGLIGIBLE: Time = 1 << 20;

/// A delay: a duration, or a distribution of them.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Latency {
    /// Always this long.
    #[serde(rename = "_scalar")]
    Constant(Duration),
    /// Uniform between two bounds.
    Uniform {
        /// The shortest delay.
        min: Duration,
        /// The longest delay.
        max: Duration,
    },
    /// `base` plus an exponential draw.
    Exponential {
        /// Added to every draw.
        #[serde(default)]
        base: Duration,
        /// The mean of the draw.
        mean: Duration,
    },
    /// Normal, drawn again when not positive.
    Normal {
        /// The mean before that truncation.
        mean: Duration,
        /// The standard deviation before that truncation.
        deviation: Duration,
    },
    /// Log-normal.
    LogNormal {
        /// The median delay.
        median: Duration,
        /// The standard deviation of the delay's natural logarithm.
        sigma: f64,
    },
    /// Pareto, for heavy tails.
    Pareto {
        /// The shortest delay.
        min: Duration,
        /// Above 1. The smaller, the heavier the tail.
        shape: f64,
    },
    /// One of some measured delays, each equally likely.
    Empirical {
        /// The delays.
        samples: Option<Vec<Duration>>,
        /// Or a file of them: the output of `ping`, a table with headings, or one on each line.
        path: Option<String>,
        /// The heading of the table's column. By default, the only one with `rtt`, `ping`, `latency` or `delay` in it.
        column: Option<String>,
        /// The unit of the file's bare numbers. By default, the one in the heading.
        unit: Option<TimeUnit>,
        /// Whether they are round trips, which are halved. By default, those of `ping` and of a column such as `rtt` are.
        round_trip: Option<bool>,
    },
}

/// A checked [`Latency`]. Every draw is at least one tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Delay {
    sampler: Sampler,
    pub mean: Time,
    /// `None` if there is no bound.
    pub longest: Option<Time>,
}

/// A tag of its own is quicker to test than one packed into a variant.
#[derive(Clone, Debug, PartialEq)]
#[repr(u8)]
enum Sampler {
    Uniform {
        min: Time,
        values: u64,
    },
    Exponential {
        base: Time,
        mean: f64,
    },
    Other(Other),
    /// The link has a constant of its own.
    Own,
}

#[derive(Clone, Debug, PartialEq)]
enum Other {
    Exponential { base: Time, mean: f64 },
    Normal(Normal<f64>),
    LogNormal(LogNormal<f64>),
    Pareto { min: f64, shape: f64 },
    Empirical(Arc<[Time]>),
    Jittered(Arc<(Delay, Jitter)>),
}

impl Latency {
    /// No draw is below this.
    pub fn shortest(&self) -> Duration {
        match *self {
            Self::Constant(min)
            | Self::Uniform { min, .. }
            | Self::Exponential { base: min, .. }
            | Self::Pareto { min, .. } => min,
            Self::Normal { .. } | Self::LogNormal { .. } | Self::Empirical { .. } => Duration(0),
        }
    }

    pub fn prepare(&self, files: &Files) -> Result<Delay, Problem> {
        let unbounded =
            |other, mean: f64| Delay { sampler: Sampler::Other(other), mean: ticks(mean), longest: None };
        let invalid = |key, range| Problem::at(key, format!("must be {range}"));
        Ok(match *self {
            Self::Constant(Duration(0)) => {
                return Err(Problem::new("must be longer than zero").hint("the shortest duration is 1ns"));
            }
            Self::Constant(delay) => Delay::uniform(delay.0, delay.0),
            Self::Uniform { min, max } if min > max => {
                return Err(Problem::at("max", format!("is below `min`, {min}")).hint("swap them"));
            }
            Self::Uniform { min, max } => Delay::uniform(min.0, max.positive("max")?.0),
            Self::Exponential { base, mean } => Delay::exponential(base.0, mean.positive("mean")?.0),
            Self::Normal { mean, deviation } => {
                let mean = mean.positive("mean")?.0 as f64;
                let normal =
                    Normal::new(mean, deviation.0 as f64).map_err(|_| invalid("deviation", "finite"))?;
                unbounded(Other::Normal(normal), mean)
            }
            Self::LogNormal { median, sigma } => {
                let median = median.positive("median")?.0 as f64;
                let draw = LogNormal::new(median.ln(), sigma).ok().filter(|_| (0.0..=5.0).contains(&sigma));
                let draw = draw.ok_or_else(|| invalid("sigma", "from 0 to 5"))?;
                unbounded(Other::LogNormal(draw), median * (sigma * sigma / 2.0).exp())
            }
            Self::Pareto { min, shape } => {
                let min = min.positive("min")?.0 as f64;
                if shape <= 1.0 {
                    return Err(invalid("shape", "above 1, or the mean delay is infinite"));
                }
                unbounded(Other::Pareto { min, shape }, min * shape / (shape - 1.0))
            }
            Self::Empirical { ref samples, ref path, ref column, unit, round_trip } => {
                let Samples { delays, are_round_trips } = match (samples, path) {
                    (Some(_), None) if column.is_some() || unit.is_some() => {
                        let key = if column.is_some() { "column" } else { "unit" };
                        return Err(Problem::unused(key, "the samples are not in a file"));
                    }
                    (Some(samples), None) => Samples { delays: samples.clone(), are_round_trips: false },
                    (None, Some(path)) => {
                        let bytes = files.read(path).within("path")?;
                        Reading { path, column: column.as_deref(), unit }.read(&decode(&bytes))?
                    }
                    _ => return Err(Problem::new("give either `samples` or `path`")),
                };
                let trips = if round_trip.unwrap_or(are_round_trips) { 2 } else { 1 };
                Delay::empirical(delays.iter().map(|delay| delay.0 / trips)).within(if path.is_some() {
                    "path"
                } else {
                    "samples"
                })?
            }
        })
    }
}

impl Delay {
    /// Stands for a constant that is kept with each link.
    pub(super) const OWN: Self = Self { sampler: Sampler::Own, mean: 0, longest: None };

    fn uniform(min: Time, max: Time) -> Self {
        let (min, max) = (min.clamp(1, Duration::MAX.0), max.clamp(1, Duration::MAX.0));
        let sampler = Sampler::Uniform { min, values: max - min + 1 };
        Self { sampler, mean: min.midpoint(max), longest: Some(max) }
    }

    pub fn exponential(base: Time, mean: Time) -> Self {
        let sampler = if mean <= LONGEST_QUICK_MEAN && (base > 0 || mean >= TICK_IS_NEGLIGIBLE) {
            Sampler::Exponential { base: base.max(1), mean: mean as f64 }
        } else {
            Sampler::Other(Other::Exponential { base, mean: mean as f64 })
        };
        Self { sampler, mean: base + mean, longest: None }
    }

    /// How long reordering holds a message back by default, given the mean latency.
    pub fn holding_back(unit: Time) -> Self {
        Self::uniform(0, 10 * unit)
    }

    pub(super) fn with(&self, jitter: &Jitter) -> Self {
        let sampler = Sampler::Other(Other::Jittered(Arc::new((self.clone(), jitter.clone()))));
        let longest = self.longest.zip(jitter.most()).map(|(longest, most)| longest + most);
        Self { sampler, mean: jitter.mean(self.mean), longest }
    }

    /// Its only value, if it is a constant.
    pub(super) fn constant(&self) -> Option<Time> {
        if let Sampler::Uniform { min, values: 1 } = self.sampler { Some(min) } else { None }
    }

    fn empirical(samples: impl Iterator<Item = Time>) -> Result<Self, Problem> {
        let samples: Arc<[Time]> = samples.map(|sample| sample.max(1)).collect();
        let longest = *samples.iter().max().ok_or_else(|| Problem::new("there are no samples"))?;
        let mean = ticks(samples.iter().map(|&sample| sample as f64).sum::<f64>() / samples.len() as f64);
        Ok(Self { sampler: Sampler::Other(Other::Empirical(samples)), mean, longest: Some(longest) })
    }

    #[inline(always)]
    pub fn sample(&self, draws: &mut Stream) -> Time {
        self.sample_or(draws, |_| unreachable!("only a link's profile has `Delay::OWN`"))
    }

    /// Asking for `own` only here keeps every other link free of a test for it.
    #[inline(always)]
    pub(super) fn sample_or(&self, draws: &mut Stream, own: impl FnOnce(&mut Stream) -> Time) -> Time {
        match self.sampler {
            Sampler::Uniform { min, values } => min + below(values, draws),
            Sampler::Exponential { base, mean } => {
                // The low bits of this sum are the draw, rounded. A cast would take ten instructions.
                let draw: f64 = Exp1.sample(draws);
                base + ((draw * mean + WHOLE).to_bits() - WHOLE.to_bits())
            }
            Sampler::Other(ref other) => other.sample(draws),
            Sampler::Own => own(draws),
        }
    }
}

impl Other {
    fn sample(&self, draws: &mut Stream) -> Time {
        match self {
            Self::Exponential { base, mean } => base + ticks(mean * draws.sample::<f64, _>(Exp1) + 0.5),
            Self::Normal(normal) => {
                ticks(normal.sample_iter(draws).find(|&draw| draw > 0.0).unwrap_or_default())
            }
            Self::LogNormal(log_normal) => ticks(log_normal.sample(draws)),
            // Its logarithm is exponential, which is several times quicker to draw than a power.
            Self::Pareto { min, shape } => ticks(min * (draws.sample::<f64, _>(Exp1) / shape).exp()),
            Self::Empirical(samples) => samples[draws.random_range(0..samples.len())],
            Self::Jittered(parts) => {
                let (latency, jitter) = &**parts;
                jitter.sample(draws, |draws| latency.constant().unwrap_or_else(|| latency.sample(draws)))
            }
        }
    }
}

/// Any number below `bound`, from exactly one draw.
#[inline(always)]
pub(super) fn below(bound: u64, draws: &mut Stream) -> u64 {
    ((u128::from(draws.next_u64()) * u128::from(bound)) >> 64) as u64
}

fn ticks(nanoseconds: f64) -> Time {
    (nanoseconds as Time).clamp(1, Duration::MAX.0)
}
