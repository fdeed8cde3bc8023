//! The values that a varied key can take.

use faultgap_results::answer::KeyUnit;
use faultgap_settings::{Duration, Probability, Problem, parse_number};

/// Ends that differ by this factor are searched on a log scale.
const LOG_SPREAD: f64 = 100.0;
/// Values that differ by less than this share are the same.
const FINEST: f64 = 1e-6;

/// A key with its range, as the user wrote them.
pub struct Range {
    pub key: String,
    pub from: String,
    pub to: String,
    /// Only `from` and whole steps from it are tried.
    pub step: Option<String>,
    /// As a share of the answer.
    pub within: f64,
    /// The expectations must hold up to this value, or from that one on.
    pub at_least: Option<String>,
    pub at_most: Option<String>,
}

#[derive(Clone)]
pub struct KeyAxis {
    pub from: f64,
    pub to: f64,
    pub step: Option<f64>,
    pub scale: KeyUnit,
}

/// A number and how it is written. Zero fits any unit.
fn quantity(text: &str) -> Option<(f64, KeyUnit)> {
    let text = text.trim();
    let unit = text.find(|c: char| c.is_alphabetic() && c != 'e').unwrap_or(text.len());
    let percent = || text.parse().ok().map(|Probability(share)| (share, KeyUnit::Percent));
    let span = || text.parse().ok().map(|span: Duration| (span.as_millis(), KeyUnit::Ms));
    let other = || Some((parse_number(&text[..unit])?, KeyUnit::Other(text[unit..].into())));
    parse_number(text).map(|number| (number, KeyUnit::Plain)).or_else(percent).or_else(span).or_else(other)
}

impl KeyAxis {
    pub fn new(range: &Range) -> Result<Self, Problem> {
        let scales = [&range.to, &range.from].into_iter().filter_map(|end| Some(quantity(end)?.1));
        let scale = scales.into_iter().find(|scale| *scale != KeyUnit::Plain).unwrap_or(KeyUnit::Plain);
        let mut axis = Self { from: 0.0, to: 0.0, step: None, scale };
        let ends = [axis.read("--from", &range.from)?, axis.read("--to", &range.to)?];
        (axis.from, axis.to) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        axis.step = range.step.as_ref().map(|step| axis.read("--step", step)).transpose()?;
        match axis.step {
            _ if axis.from == axis.to => Err(Problem::at("--to", "is the same as --from")),
            Some(step) if step <= 0.0 || step > axis.to - axis.from => {
                Err(Problem::at("--step", "must be above 0, and no more than the range"))
            }
            Some(step) => Ok(Self {
                to: tidy(axis.from + ((axis.to - axis.from) / step + FINEST).floor() * step),
                ..axis
            }),
            None => Ok(axis),
        }
    }

    /// The stretches over which the expectations must hold.
    pub fn gates(&self, range: &Range) -> Result<Vec<(f64, f64)>, Problem> {
        let read = |option, text: &String| match self.read(option, text)? {
            value if (self.from..=self.to).contains(&value) => Ok(value),
            _ => Err(Problem::at(option, "is outside the range")),
        };
        let lower = range.at_least.iter().map(|text| Ok((self.from, read("--at-least", text)?)));
        lower.chain(range.at_most.iter().map(|text| Ok((read("--at-most", text)?, self.to)))).collect()
    }

    /// The value of an `option`, which must be in the unit of the range.
    fn read(&self, option: &str, text: &str) -> Result<f64, Problem> {
        match quantity(text) {
            Some((value, scale)) if scale == self.scale || value == 0.0 => Ok(value),
            Some((value, KeyUnit::Plain)) if self.scale == KeyUnit::Percent && value <= 1.0 => Ok(value),
            Some((value, KeyUnit::Percent)) if self.scale == KeyUnit::Plain => Ok(value),
            Some(_) => Err(Problem::at(option, format!("`{text}` is not in the unit of the range"))),
            None => Err(Problem::at(option, format!("`{text}` is not a number, a percentage or a duration"))),
        }
    }

    /// As a scenario would have it.
    pub fn write(&self, value: f64) -> String {
        match &self.scale {
            KeyUnit::Plain | KeyUnit::Percent => value.to_string(),
            KeyUnit::Ms => Duration((value * 1e6).round() as u64).to_string(),
            KeyUnit::Other(unit) => format!("{value}{unit}"),
        }
    }

    pub fn is_log(&self) -> bool {
        self.from > 0.0 && self.to >= LOG_SPREAD * self.from
    }

    /// A round value about this `share` of the way from `low` to `high`.
    fn along(&self, low: f64, high: f64, share: f64) -> f64 {
        let exact = if self.is_log() { low * (high / low).powf(share) } else { low + (high - low) * share };
        let room = (exact - low).min(high - exact) / 16.0;
        let (origin, step) =
            self.step.map_or((0.0, 10_f64.powf(room.log10().floor())), |step| (self.from, step));
        tidy(origin + ((exact - origin) / step).round() * step)
    }

    /// The ends, and the values that cut the range into so many `parts`.
    pub fn spread(&self, parts: u32) -> Vec<f64> {
        let inner = (1..parts).map(|part| self.along(self.from, self.to, f64::from(part) / f64::from(parts)));
        let mut values: Vec<f64> = [self.from].into_iter().chain(inner).chain([self.to]).collect();
        values.dedup();
        values
    }

    /// A value near the middle, if there is any between the two.
    pub fn between(&self, low: f64, high: f64) -> Option<f64> {
        let finest =
            (FINEST * low.abs().max(high.abs())).max(if self.scale == KeyUnit::Ms { 4e-6 } else { 0.0 });
        let first = self.step.map(|step| tidy(low + step));
        let inside = |value: &f64| low < *value && *value < high && high - low > finest;
        Some(self.along(low, high, 0.5)).filter(inside).or(first.filter(inside))
    }

    /// How far an interval from `low` to `high` may reach to either side. No share of 0 is a margin, so a crossing
    /// that may be there gets a share of a hundredth of the range.
    pub fn margin(&self, low: f64, high: f64, within: f64) -> f64 {
        within
            * if low <= 0.0 && high >= 0.0 { (self.to - self.from) / 100.0 } else { (low + high).abs() / 2.0 }
    }
}

/// Without the error that arithmetic leaves in the last digits.
pub fn tidy(value: f64) -> f64 {
    format!("{value:.11e}").parse().expect("it is a number")
}
