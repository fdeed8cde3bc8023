//! The latency and loss that a file gives its edges.

use faultgap_settings::{Duration, Probability, Problem, parse_number};

use super::excerpt;
use crate::{FileSpec, LatencyFrom, LossFrom, TimeUnit};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Values {
    pub latency: Option<Duration>,
    pub loss: Option<Probability>,
}

impl Values {
    /// The values of one link followed by another. The latency is unknown if either is; an unknown loss adds nothing.
    pub fn then(self, next: Self) -> Self {
        Self {
            latency: self.latency.zip(next.latency).map(|(a, b)| Duration(a.0 + b.0).min(Duration::MAX)),
            loss: self
                .loss
                .zip(next.loss)
                .map(|(a, b)| Probability(a.0 + (1.0 - a.0) * b.0))
                .or(self.loss)
                .or(next.loss),
        }
    }

    /// Of parallel edges, traffic takes the quickest, and then the least lossy.
    pub fn better_than(self, other: Self) -> bool {
        let rank =
            |v: Self| (v.latency.map_or(u64::MAX, |latency| latency.0), v.loss.map_or(2.0, |loss| loss.0));
        rank(self) < rank(other)
    }
}

/// What an attribute or a column holds, with the unit of its bare numbers.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Latency(&'static str),
    Loss(&'static str),
}

impl Meaning {
    pub fn unit(self) -> &'static str {
        let (Self::Latency(unit) | Self::Loss(unit)) = self;
        unit
    }

    /// The same in the unit that `text` spells, if that is one. A blank changes nothing.
    pub fn in_unit(self, text: &str) -> Option<Self> {
        match (self, text.trim_matches([' ', '_', '-', '(', ')', '[', ']'])) {
            (_, "") => Some(self),
            (Self::Loss(_), unit) => ["%", "pct", "percent"].contains(&unit).then_some(Self::Loss("%")),
            (Self::Latency(_), unit) => ["ns", "us", "µs", "ms", "s"]
                .into_iter()
                .find(|known| known.eq_ignore_ascii_case(unit))
                .map(Self::Latency),
        }
    }

    /// Stores the value that `text` spells. A blank is no value.
    pub fn store(self, text: &str, values: &mut Values) -> Result<(), Problem> {
        let text = text.trim();
        let bare = parse_number(text);
        let with_unit = bare.map(|_| format!("{text}{}", self.unit()));
        let spelled = with_unit.as_deref().unwrap_or(text);
        let stored = match self {
            _ if text.is_empty() => Ok(()),
            Self::Latency("") if bare.is_some_and(|number| number > 0.0) => {
                return Err(Problem::new(format!("the latency `{}` has no unit", excerpt(text))).hint(
                    "in `topology`, give `latency` a unit, as in {kind: attribute, unit: ms}, or set it to `ignore`",
                ));
            }
            Self::Latency(_) => spelled.parse().map(|latency| values.latency = Some(latency)),
            Self::Loss(_) => spelled.parse().map(|loss| values.loss = Some(loss)),
        };
        stored.map_err(|bad: Problem| Problem {
            message: bad.message.replace(spelled, &excerpt(spelled)),
            ..bad
        })
    }
}

/// Which attributes or columns the scenario takes values from. By default, none.
#[derive(Default)]
pub(super) struct Wanted {
    names: Vec<(String, Meaning)>,
    /// Counted from 0.
    pub columns: Vec<(usize, Meaning)>,
}

impl Wanted {
    pub fn new(spec: &FileSpec) -> Result<Self, Problem> {
        let mut wanted = Self::default();
        let latency = |unit: Option<TimeUnit>| {
            Meaning::Latency(unit.map_or("", |unit| match unit {
                TimeUnit::Ns => "ns",
                TimeUnit::Us => "us",
                TimeUnit::Ms => "ms",
                TimeUnit::S => "s",
            }))
        };
        match spec.latency.clone().unwrap_or(LatencyFrom::Attribute { name: None, unit: None }) {
            LatencyFrom::Attribute { name, unit } => wanted.name(name, &["latency"], latency(unit)),
            LatencyFrom::Column { number, unit } => wanted.column("latency.number", number, latency(unit))?,
            LatencyFrom::Coordinates { .. } | LatencyFrom::Ignore => {}
        }
        let loss = |percent| Meaning::Loss(if percent { "%" } else { "" });
        match spec.loss.clone().unwrap_or(LossFrom::Attribute { name: None, percent: false }) {
            LossFrom::Attribute { name, percent } => {
                wanted.name(name, &["packet_loss", "packetloss", "loss"], loss(percent));
            }
            LossFrom::Column { number, percent } => wanted.column("loss.number", number, loss(percent))?,
            LossFrom::Ignore => {}
        }
        Ok(wanted)
    }

    fn name(&mut self, given: Option<String>, usual: &[&str], meaning: Meaning) {
        match given {
            Some(name) => self.names.push((name, meaning)),
            None => self.names.extend(usual.iter().map(|&name| (name.to_owned(), meaning))),
        }
    }

    fn column(&mut self, key: &str, number: u32, meaning: Meaning) -> Result<(), Problem> {
        let index = number.checked_sub(1).ok_or_else(|| Problem::at(key, "columns count from 1"))?;
        self.columns.push((index as usize, meaning));
        Ok(())
    }

    /// The meaning of an attribute or heading, which may end in a unit: `latency_ms`, `Loss (%)`.
    pub fn named(&self, attribute: &str) -> Option<Meaning> {
        self.names.iter().find_map(|(name, meaning)| {
            let (start, rest) = attribute.split_at_checked(name.len())?;
            start.eq_ignore_ascii_case(name).then(|| meaning.in_unit(rest))?
        })
    }
}
