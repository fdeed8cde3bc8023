use std::{collections::BTreeSet, sync::Mutex};

use serde::{Deserialize, Serialize};

use crate::intern;

/// Behind an alias, so that serde does not try to borrow it from the input.
type Text = &'static str;

/// A numeric column, and what its values mean.
///
/// ```
/// use faultgap_metrics::Metric;
///
/// static RETRIES: Metric = Metric::count("retries", "retries").lower_is_better();
/// static INFORMED: Metric = Metric::count("informed", "nodes informed").at_the_end().higher_is_better();
/// assert!(RETRIES.grows() && !INFORMED.grows());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Metric {
    /// The column's heading, by which scenarios name it.
    #[serde(deserialize_with = "intern::deserialize")]
    pub name: Text,
    /// What a report calls it. Those of a count follow "the number of", and those of a flag "the share of".
    #[serde(deserialize_with = "intern::deserialize")]
    pub words: Text,
    pub kind: Kind,
    /// Such as `bytes`. Empty if it has none, or if the words say it.
    #[serde(deserialize_with = "intern::deserialize")]
    pub unit: Text,
    pub better: Better,
    pub taken: Taken,
}

/// The values that a metric can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Any finite number.
    Number,
    /// A whole number from 0 up.
    Count,
    /// Milliseconds.
    Time,
    /// From 0 to 1.
    Share,
    /// 0 or 1.
    Flag,
}

/// Which values are the better ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Better {
    Lower,
    Higher,
    Unknown,
}

/// What part of a trial a value speaks of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Taken {
    /// It is known from the start.
    Start,
    /// How things stood at the end, which says nothing of the time before.
    End,
    /// The most at any one time.
    Most,
    /// Over the whole trial.
    Total,
    /// Over the measured window, or else the trial as it ran. Like a share, it is whole even if the trial is censored.
    Span,
}

impl Metric {
    const fn new(name: Text, words: Text, kind: Kind, taken: Taken) -> Self {
        Self { name, words, kind, unit: "", better: Better::Unknown, taken }
    }

    /// A plain number, taken at the end.
    pub const fn number(name: Text, words: Text) -> Self {
        Self::new(name, words, Kind::Number, Taken::End)
    }

    /// A count over the whole trial.
    pub const fn count(name: Text, words: Text) -> Self {
        Self::new(name, words, Kind::Count, Taken::Total)
    }

    /// A time over the whole trial. By custom its name ends in `_ms`.
    pub const fn time(name: Text, words: Text) -> Self {
        Self::new(name, words, Kind::Time, Taken::Total).in_unit("ms")
    }

    /// A share of the whole trial.
    pub const fn share(name: Text, words: Text) -> Self {
        Self::new(name, words, Kind::Share, Taken::Total)
    }

    /// Yes or no, at the end.
    pub const fn flag(name: Text, words: Text) -> Self {
        Self::new(name, words, Kind::Flag, Taken::End)
    }

    /// A column of which only the name is known: a plain number, or a time if the name ends in `_ms`.
    pub fn undeclared(name: &str) -> Self {
        let name = intern::intern(name);
        let words = |stem: &str| intern::intern(&stem.replace('_', " "));
        match name.strip_suffix("_ms") {
            Some(stem) => Self::time(name, words(stem)).at_the_end(),
            None => Self::number(name, words(name)),
        }
    }

    /// The static copy of a declaration that was made at run time.
    pub fn interned(self) -> &'static Self {
        static METRICS: Mutex<BTreeSet<&Metric>> = Mutex::new(BTreeSet::new());
        intern::keep_once(&METRICS, &self, || Box::leak(Box::new(self)))
    }

    pub const fn in_unit(self, unit: Text) -> Self {
        Self { unit, ..self }
    }

    pub const fn lower_is_better(self) -> Self {
        Self { better: Better::Lower, ..self }
    }

    pub const fn higher_is_better(self) -> Self {
        Self { better: Better::Higher, ..self }
    }

    pub const fn at_the_start(self) -> Self {
        Self { taken: Taken::Start, ..self }
    }

    pub const fn at_the_end(self) -> Self {
        Self { taken: Taken::End, ..self }
    }

    pub const fn over_the_span(self) -> Self {
        Self { taken: Taken::Span, ..self }
    }

    pub const fn the_most(self) -> Self {
        Self { taken: Taken::Most, ..self }
    }

    /// Whether it can only rise as a trial goes on, so that a censored trial gives a lower bound.
    pub fn grows(&self) -> bool {
        matches!(self.taken, Taken::Most | Taken::Total) && !matches!(self.kind, Kind::Share | Kind::Flag)
    }

    /// Whether a censored trial leaves its value unknown. Other metrics say how things stood when the trial ended.
    pub fn is_hidden_by_censoring(&self) -> bool {
        self.grows() || (self.kind == Kind::Time && !matches!(self.taken, Taken::Start | Taken::Span))
    }

    /// Whether both are the same column, however each was declared.
    pub fn is(&self, other: &Self) -> bool {
        self.name == other.name
    }

    /// What is true of a column that two protocols declare, each in its own way.
    pub fn shared_with(self, other: Self) -> Self {
        fn agreed<T: PartialEq>(ours: T, theirs: T, otherwise: T) -> T {
            if ours == theirs { ours } else { otherwise }
        }
        let plain = Self::undeclared(self.name);
        Self {
            name: self.name,
            words: agreed(self.words, other.words, plain.words),
            kind: agreed(self.kind, other.kind, plain.kind),
            unit: agreed(self.unit, other.unit, plain.unit),
            better: agreed(self.better, other.better, plain.better),
            taken: agreed(self.taken, other.taken, plain.taken),
        }
    }
}

impl Kind {
    /// Whether a metric of this kind can have `value`.
    pub fn admits(self, value: f64) -> bool {
        match self {
            Self::Number | Self::Time => value.is_finite(),
            Self::Count => value >= 0.0 && value.fract() == 0.0,
            Self::Share => (0.0..=1.0).contains(&value),
            Self::Flag => value == 0.0 || value == 1.0,
        }
    }
}
