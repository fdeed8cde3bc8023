//! Rates of transmission as people type them.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    Duration, Problem, parse_number,
    units::{number_hint, parse},
};

/// Bits a second; at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bandwidth(pub u64);

const DECIMAL: [(&str, u64); 5] =
    [("T", 1_000_000_000_000), ("G", 1_000_000_000), ("M", 1_000_000), ("k", 1_000), ("", 1)];
const BINARY: [(&str, u64); 3] = [("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10)];
/// Case matters here, since `B` is a byte and `b` a bit.
const UNITS: [(&[&str], u64); 2] =
    [(&["bit/s", "bits/s", "bit", "bps", "b/s"], 1), (&["B/s", "Bps", "byte/s", "bytes/s"], 8)];

impl Bandwidth {
    const MAX: Self = Self(1_000_000_000_000_000);

    /// How long it takes to send this many bytes.
    pub fn time_for(self, bytes: u64) -> Duration {
        Duration((u128::from(bytes) * 8_000_000_000 / u128::from(self.0)).min(Duration::MAX.0.into()) as u64)
    }
}

/// The bits a second in one `unit`, such as `Mbit/s`.
fn scale(unit: &str) -> Option<u64> {
    DECIMAL.iter().chain(&BINARY).find_map(|(prefix, factor)| {
        let (_, rest) =
            unit.split_at_checked(prefix.len()).filter(|(own, _)| own.eq_ignore_ascii_case(prefix))?;
        UNITS.iter().find(|(names, _)| names.contains(&rest)).map(|(_, bits)| factor * bits)
    })
}

impl FromStr for Bandwidth {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let text = text.trim();
        let (number, unit) =
            text.split_at(text.trim_end_matches(|c: char| c.is_alphabetic() || c == '/').len());
        let refuse = |why: &str| {
            let hint = number_hint(text, "write a rate such as 250kbit/s, 1Mbit/s or 10MB/s");
            Err(Problem::new(format!("`{text}` {why}")).hint(hint))
        };
        match (parse_number(number), scale(unit)) {
            (None, _) => refuse("is not a bandwidth"),
            (_, None) if unit.is_empty() => refuse("has no unit"),
            (_, None) => refuse("has an unknown unit"),
            (Some(amount), Some(scale)) => match Self((amount * scale as f64).round() as u64) {
                Self(0) => refuse("is below 1bit/s"),
                rate if rate > Self::MAX => refuse(&format!("is above {}", Self::MAX)),
                rate => Ok(rate),
            },
        }
    }
}

impl fmt::Display for Bandwidth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, factor) = DECIMAL.into_iter().find(|&(_, factor)| self.0 >= factor).unwrap_or(("", 1));
        write!(f, "{}{prefix}bit/s", self.0 as f64 / factor as f64)
    }
}

impl<'de> Deserialize<'de> for Bandwidth {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse(deserializer)
    }
}

impl Serialize for Bandwidth {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for Bandwidth {
    fn schema_name() -> Cow<'static, str> {
        "Bandwidth".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let units = UNITS.map(|(names, _)| names.join("|")).join("|");
        json_schema!({"type": "string", "pattern": format!("^[0-9.][0-9._eE+-]* *([kKmMgGtT][iI]?)?({units})$")})
    }
}
