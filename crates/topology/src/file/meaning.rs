//! From the text of a cell or an attribute to a link's value.

use faultgap_settings::{Bandwidth, Duration, Probability, Problem, parse_number};

use super::excerpt;
use crate::links::{MISSING, Quantity};

/// What an attribute or a column holds.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub quantity: Quantity,
    /// That of bare numbers, or blank.
    pub unit: &'static str,
    pub measured: Measured,
}

/// How the file's numbers relate to the link's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measured {
    Directly,
    RoundTrip,
    Delivered,
}

impl Meaning {
    /// The same in the unit that `text` spells, if that is one. A blank changes nothing.
    pub fn in_unit(self, text: &str) -> Option<Self> {
        let text = text.trim_matches([' ', '_', '-', '.', '(', ')', '[', ']']).to_lowercase();
        let unit = match (self.quantity, text.as_str()) {
            (_, "") => self.unit,
            (Quantity::Loss, "%" | "pct" | "percent") => "%",
            (Quantity::Loss, _) => return None,
            (Quantity::Bandwidth, "bps" | "bit/s") => "bit/s",
            (Quantity::Bandwidth, "kbps" | "kbit/s") => "kbit/s",
            (Quantity::Bandwidth, "mbps" | "mbit/s") => "Mbit/s",
            (Quantity::Bandwidth, "gbps" | "gbit/s") => "Gbit/s",
            (Quantity::Bandwidth, _) => return None,
            (_, unit) => ["ns", "us", "µs", "ms", "s"].into_iter().find(|&known| known == unit)?,
        };
        Some(Self { unit, ..self })
    }

    /// The value that `text` spells, which may be [`MISSING`].
    pub fn parse(self, text: &str) -> Result<f64, Problem> {
        let text = text.trim();
        if is_missing(text) {
            return Ok(MISSING);
        }
        let bare = parse_number(text);
        if self.unit.is_empty() && self.quantity != Quantity::Loss && bare.is_some_and(|number| number > 0.0)
        {
            let (key, example) = (self.quantity.key(), self.example_unit());
            return Err(Problem::new(format!("the {key} `{}` has no unit", excerpt(text)))
                .hint(format!("in `topology`, give `{key}` a unit, as in {{kind: attribute, unit: {example}}}, or set it to `ignore`")));
        }
        let with_unit = bare.map(|_| [text, self.unit].concat());
        let spelled = with_unit.as_deref().unwrap_or(text);
        let value = match self.quantity {
            Quantity::Latency | Quantity::Jitter => spelled.parse().map(|Duration(ticks)| ticks as f64),
            Quantity::Loss => spelled.parse().map(|Probability(share)| share),
            Quantity::Bandwidth => spelled.parse().map(|Bandwidth(rate)| rate as f64),
        };
        let value = value
            .map_err(|bad| Problem { message: bad.message.replace(spelled, &excerpt(spelled)), ..bad })?;
        Ok(match self.measured {
            Measured::Directly => value,
            Measured::RoundTrip => value / 2.0,
            // Rounded, so that 0.9 gives the very number that 0.1 does.
            Measured::Delivered => ((1.0 - value) * 1e15).round() / 1e15,
        })
    }

    fn example_unit(self) -> &'static str {
        if self.quantity == Quantity::Bandwidth { "Mbit/s" } else { "ms" }
    }
}

/// The ways in which R, pandas, Python and people write that there is no value.
pub(super) fn is_missing(text: &str) -> bool {
    ["", "-", "na", "n/a", "<na>", "nan", "none", "null"].iter().any(|word| word.eq_ignore_ascii_case(text))
}
