//! From the text of a cell or an attribute to a link's value.

use std::str::FromStr;

use faultgap_settings::{Bandwidth, Duration, Probability, Problem, parse_number};

use super::{unused, wording::excerpt};
use crate::links::{LinkQuantity, MISSING};

const TIME_UNITS: [&str; 4] = ["ns", "us", "ms", "s"];
const RATE_UNITS: [&str; 12] = [
    "bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s", "B/s", "kB/s", "MB/s", "GB/s", "KiB/s", "MiB/s", "GiB/s",
];

/// What an attribute or a column holds.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub quantity: LinkQuantity,
    /// That of bare numbers, or blank.
    pub unit: &'static str,
    pub measured: Measured,
}

/// How the file's numbers relate to the link's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measured {
    /// Directly, unless the file's name for them suggests otherwise.
    Unstated,
    Directly,
    RoundTrip,
    Delivered,
}

impl Measured {
    /// `self` if the scenario's key for it is true.
    pub fn if_stated(self, stated: Option<bool>) -> Self {
        stated.map_or(Self::Unstated, |is_so| if is_so { self } else { Self::Directly })
    }
}

impl Meaning {
    /// The usual spelling of the unit that `text` is, if it is one of this quantity. A blank gives a blank.
    pub fn unit_spelled(self, text: &str) -> Option<&'static str> {
        let text = text.trim_matches([' ', '_', '-', '.', '(', ')', '[', ']']);
        let lower = text.to_lowercase();
        match self.quantity {
            _ if text.is_empty() => Some(""),
            LinkQuantity::Loss => ["%", "pct", "percent"].contains(&lower.as_str()).then_some("%"),
            // Case matters, since `B` is a byte and `b` a bit.
            LinkQuantity::Bandwidth => equal_unit::<Bandwidth>(text, &RATE_UNITS),
            // As in `usec`.
            _ => equal_unit::<Duration>(lower.strip_suffix("ec").unwrap_or(&lower), &TIME_UNITS),
        }
    }

    /// The same in the `unit` that the file gives in `source`, which may not contradict one that is known already.
    pub fn in_unit(self, unit: &'static str, source: &str) -> Result<Self, Problem> {
        match (self.unit, unit) {
            (_, "") => Ok(self),
            (known, _) if known.is_empty() || known == unit => Ok(Self { unit, ..self }),
            (known, _) => Err(Problem::new(format!(
                "the {} is in {known}, but `{}` says {unit}",
                self.quantity.key(),
                excerpt(source)
            ))
            .hint("give one unit: correct the scenario's `unit`, or the file")),
        }
    }

    /// The same for values that the file calls `heading`, which must agree with what the scenario says of them.
    pub fn under(self, heading: &str) -> Result<Self, Problem> {
        self.check_measured(heading)?;
        let is_in_word = |c: char| c.is_alphabetic() || matches!(c, '/' | '%');
        let words: Vec<&str> = heading.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).collect();
        let Some((last, earlier)) = words.split_last().filter(|_| heading != "s") else { return Ok(self) };
        // The `us` of `to_us_east` may be no unit, so a word in the middle can only contradict.
        let mut units = earlier.iter().skip(1).filter_map(|word| self.unit_spelled(word));
        let capitals = last.match_indices(char::is_uppercase).map(|(at, _)| at);
        let mut starts =
            [0].into_iter().chain(capitals.filter(|&at| last[..at].ends_with(char::is_lowercase)));
        match starts.find_map(|at| self.unit_spelled(&last[at..])) {
            Some(unit) => self.in_unit(unit, heading),
            None => units.try_for_each(|unit| self.in_unit(unit, heading).map(drop)).map(|()| self),
        }
    }

    fn check_measured(self, heading: &str) -> Result<(), Problem> {
        let (what, hint) = match (self.measured, self.quantity) {
            (Measured::Unstated, LinkQuantity::Latency) if unused::is_round_trip(heading) => (
                "a round trip, not a one-way latency",
                "in `latency`, add `round_trip: true` to halve it, or else `round_trip: false`",
            ),
            (Measured::Unstated, LinkQuantity::Loss) if unused::is_delivery(heading) => (
                "a delivery ratio, not a loss",
                "in `loss`, add `delivered: true` if 0.9 is a loss of 10%, or else `delivered: false`",
            ),
            _ => return Ok(()),
        };
        Err(Problem::new(format!("`{}` looks like {what}", excerpt(heading))).hint(hint))
    }

    /// The value that `text` spells, which may be [`MISSING`].
    pub fn parse(self, text: &str) -> Result<f64, Problem> {
        let text = text.trim();
        if is_missing(text) {
            return Ok(MISSING);
        }
        let bare = parse_number(text);
        if self.unit.is_empty()
            && self.quantity != LinkQuantity::Loss
            && bare.is_some_and(|number| number > 0.0)
        {
            let (key, example) = (self.quantity.key(), self.example_unit());
            return Err(Problem::new(format!("the {key} `{}` has no unit", excerpt(text)))
                .hint(format!("in `topology`, give `{key}` a unit, as in {{kind: attribute, unit: {example}}}, or set it to `ignore`")));
        }
        let with_unit = bare.map(|_| [text, self.unit].concat());
        let spelled = with_unit.as_deref().unwrap_or(text);
        let value = match self.quantity {
            LinkQuantity::Latency | LinkQuantity::Jitter => {
                spelled.parse().map(|Duration(ticks)| ticks as f64)
            }
            LinkQuantity::Loss => spelled.parse().map(|Probability(share)| share),
            LinkQuantity::Bandwidth => spelled.parse().map(|Bandwidth(rate)| rate as f64),
        };
        let value = value
            .map_err(|bad| Problem { message: bad.message.replace(spelled, &excerpt(spelled)), ..bad })?;
        Ok(match self.measured {
            Measured::Unstated | Measured::Directly => value,
            Measured::RoundTrip => value / 2.0,
            // Rounded, so that 0.9 gives the very number that 0.1 does.
            Measured::Delivered => ((1.0 - value) * 1e15).round() / 1e15,
        })
    }

    fn example_unit(self) -> &'static str {
        if self.quantity == LinkQuantity::Bandwidth { "Mbit/s" } else { "ms" }
    }
}

/// The one of `units` that is as large as `unit`.
fn equal_unit<T: FromStr + PartialEq>(unit: &str, units: &[&'static str]) -> Option<&'static str> {
    let size = |unit: &str| format!("1{unit}").parse::<T>().ok();
    let wanted = size(unit).filter(|_| unit.starts_with(char::is_alphabetic))?;
    units.iter().copied().find(|known| size(known).as_ref() == Some(&wanted))
}

/// The ways in which R, pandas, Python and people write that there is no value.
pub(super) fn is_missing(text: &str) -> bool {
    ["", "-", "na", "n/a", "<na>", "nan", "none", "null"].iter().any(|word| word.eq_ignore_ascii_case(text))
}
