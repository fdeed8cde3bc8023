//! Durations, probabilities and numbers as people type them.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Problem;

/// A finite number, which may be typed `1_000` or `1e3`.
pub fn parse_number(text: &str) -> Option<f64> {
    text.trim().replace('_', "").parse().ok().filter(|number: &f64| number.is_finite())
}

/// A number, or a percentage as a share of 1.
pub fn parse_share(text: &str) -> Option<f64> {
    match text.trim().strip_suffix('%') {
        // Moving the decimal point in the text gives exactly the float that `0.007` would.
        Some(percent) => parse_number(&format!("{}e-2", parse_number(percent)?)),
        None => parse_number(text),
    }
}

/// A whole number, exactly. It may also be typed as YAML allows: `0x1f`, `0o17` or `0b11`.
pub(crate) fn parse_whole(text: &str) -> Option<i128> {
    let text = text.trim().replace('_', "");
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixed = |(prefix, radix)| Some((unsigned.strip_prefix(prefix)?, radix));
    let Some((digits, radix)) = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(prefixed) else {
        return text.parse().ok();
    };
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if text.starts_with('-') { -size } else { size })
}

/// A span of simulated time, in ticks of one nanosecond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(pub u64);

const UNITS: [(&[&str], u64); 7] = [
    (&["d", "day", "days"], 86_400_000_000_000),
    (&["h", "hr", "hour", "hours"], 3_600_000_000_000),
    (&["min", "mins", "minute", "minutes"], 60_000_000_000),
    (&["s", "sec", "second", "seconds"], 1_000_000_000),
    (&["ms", "msec", "millisecond", "milliseconds"], 1_000_000),
    (&["us", "\u{b5}s", "\u{3bc}s", "microsecond", "microseconds"], 1_000),
    (&["ns", "nanosecond", "nanoseconds"], 1),
];

impl Duration {
    /// About nine years. Sums of a few such durations still fit the clock.
    pub const MAX: Self = Self(1 << 58);

    pub const fn from_millis(millis: u64) -> Self {
        Self(millis * 1_000_000)
    }

    pub fn as_millis(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// Refuses zero for the setting at `key`.
    pub fn positive(self, key: &str) -> Result<Self, Problem> {
        match self.0 {
            0 => Err(Problem::at(key, "must be longer than zero").hint("the shortest duration is 1ns")),
            _ => Ok(self),
        }
    }
}

impl FromStr for Duration {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let text = text.trim();
        let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
        let refuse = |why: &str, hint: String| Err(Problem::new(format!("`{text}` {why}")).hint(hint));
        let Some(amount) = parse_number(number).filter(|amount| *amount >= 0.0) else {
            return refuse(
                "is not a duration",
                number_hint(text, "write a duration such as 250us, 1.5ms or 2s"),
            );
        };
        let scale = match UNITS.iter().find(|(names, _)| names.contains(&unit)) {
            Some((_, scale)) => *scale,
            None if unit.is_empty() && amount == 0.0 => 0,
            None if unit.is_empty() => return refuse("has no unit", format!("write {text}ms or {text}s")),
            None => {
                return refuse("has an unknown unit", "use ns, us, ms, s, min, h or d, in lower case".into());
            }
        };
        let ticks = match number.trim().parse::<u64>() {
            Ok(whole) => whole.saturating_mul(scale),
            Err(_) => (amount * scale as f64).round() as u64,
        };
        match ticks {
            0 if amount > 0.0 => refuse("is shorter than the clock's tick", "the tick is 1ns".into()),
            _ if ticks > Self::MAX.0 => refuse("is too long", "a duration is at most 9 years".into()),
            _ => Ok(Self(ticks)),
        }
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fits = |scale: u64| match scale {
            ..=1_000_000_000 => self.0 >= scale && (self.0 as u128 * 1000).is_multiple_of(scale.into()),
            _ => self.0 >= scale && self.0.is_multiple_of(scale),
        };
        match UNITS.iter().find(|(_, scale)| fits(*scale)) {
            Some((names, scale)) => write!(f, "{}{}", self.0 as f64 / *scale as f64, names[0]),
            None => f.write_str("0s"),
        }
    }
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
#[serde(transparent)]
pub struct Probability(pub f64);

impl FromStr for Probability {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let text = text.trim();
        let hint = match parse_share(text) {
            Some(value @ 0.0..=1.0) => return Ok(Self(value.abs())),
            Some(1.0..=100.0) if !text.ends_with('%') => {
                format!("it runs from 0 to 1; did you mean {text}%?")
            }
            _ => number_hint(text, "write a number from 0 to 1, or from 0% to 100%"),
        };
        Err(Problem::new(format!("`{text}` is not a probability")).hint(hint))
    }
}

pub(crate) fn number_hint(text: &str, otherwise: &str) -> String {
    if text.contains(',') { "write decimals with a point, not a comma" } else { otherwise }.to_owned()
}

pub(crate) fn parse<'de, T: FromStr<Err = Problem>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(Problem::into_serde)
}

impl<'de> Deserialize<'de> for Duration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse(deserializer)
    }
}

impl<'de> Deserialize<'de> for Probability {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse(deserializer)
    }
}

impl Serialize for Duration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for Duration {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let units: Vec<&str> = UNITS.iter().flat_map(|(names, _)| names.iter().copied()).collect();
        let pattern = format!("^[0-9.][0-9._eE+-]* *({})$", units.join("|"));
        json_schema!({"anyOf": [{"type": "string", "pattern": pattern}, {"const": 0}]})
    }
}

impl JsonSchema for Probability {
    fn schema_name() -> Cow<'static, str> {
        "Probability".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["number", "string"], "minimum": 0, "maximum": 1, "pattern": "^[0-9.][0-9._eE+-]* *%?$"})
    }
}
