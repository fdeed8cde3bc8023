//! A threshold, in words.

use faultgap_results::answer::{Crossing, KeyUnit, Threshold};

use super::{paragraph, verdict};
use crate::words::{Unit, counted, digits, label, listed, quantity};

const MOST_LISTED: usize = 6;

/// The unit of the varied key's values, and anything else that follows them.
pub fn unit_of<'a>(key: &str, threshold: &'a Threshold) -> (Unit, &'a str) {
    match &threshold.unit {
        KeyUnit::Plain => {
            (quantity(key, &threshold.range.1.to_string()).map_or(Unit::Plain, |(_, unit)| unit), "")
        }
        KeyUnit::Percent => (Unit::Percent, ""),
        KeyUnit::Ms => (Unit::Time, ""),
        KeyUnit::Other(suffix) => (Unit::Plain, suffix),
    }
}

/// `gates` are the values, as written, up to which and from which the expectations must hold.
pub fn of_thresholds(
    key: &str,
    within: f64,
    gates: (Option<&str>, Option<&str>),
    thresholds: &[Threshold],
) -> String {
    let describe = |threshold: &Threshold| {
        let (unit, suffix) = unit_of(key, threshold);
        let significant = if threshold.is_stepped { 9 } else { 2 - within.log10().floor() as i32 };
        let show = |value: f64| {
            format!(
                "{}{}{}",
                digits(value / unit.scale(value).0, significant),
                unit.scale(value).1,
                label(suffix)
            )
        };
        let between = |crossing: &Crossing| format!("{} to {}", show(crossing.low), show(crossing.high));
        let (key, range) =
            (label(key), format!("from {} to {}", show(threshold.range.0), show(threshold.range.1)));
        let mut sentences = vec![match (&threshold.crossings[..], threshold.value) {
            ([only], Some(value)) => {
                let [below, above] = if only.holds_below { ["hold", "fail"] } else { ["fail", "hold"] };
                match threshold.is_stepped {
                    true => format!(
                        "The expectations {below} up to {key} = {}, and {above} from {} on.",
                        show(only.low),
                        show(only.high)
                    ),
                    false => format!(
                        "The threshold is {key} = {} (95% interval {}). \
                         The expectations {below} below it, and {above} above.",
                        show(value),
                        between(only)
                    ),
                }
            }
            ([], _) => match threshold.holds_throughout {
                None => format!("No value of {key} {range} could be decided."),
                Some(holds) => format!(
                    "There is no crossing: the expectations {} at every value of {key} that was decided, {range}.",
                    if holds { "hold" } else { "fail" }
                ),
            },
            (several, _) => {
                let place = |crossing: &Crossing| {
                    format!(
                        "{} holding within {}",
                        if crossing.holds_below { "stop" } else { "start" },
                        between(crossing)
                    )
                };
                let places: Vec<String> = several.iter().take(MOST_LISTED).map(place).collect();
                format!(
                    "There is more than one crossing as {key} rises: the expectations {}.",
                    listed(&places)
                )
            }
        }];
        if !threshold.undecided.is_empty()
            && (threshold.holds_throughout.is_some() || !threshold.crossings.is_empty())
        {
            let values: Vec<String> = threshold.undecided.iter().copied().map(show).collect();
            sentences.push(format!("The trials decide nothing at {}.", listed(&values)));
        }
        let short = if threshold.value.is_some() && !threshold.is_precise {
            format!(", and is not to within {}", Unit::Percent.show(within))
        } else {
            String::new()
        };
        sentences.push(format!("That took {}{short}.", counted(threshold.trials, "trial")));
        let stretches = [
            gates.0.map(|gate| format!("up to {}", label(gate))),
            gates.1.map(|gate| format!("from {} on", label(gate))),
        ];
        let stretches: Vec<String> = stretches.into_iter().flatten().collect();
        let claim = (!stretches.is_empty()).then(|| format!("that they hold {}", stretches.join(", and ")));
        sentences.extend(verdict(claim, threshold.status, threshold.cause));
        paragraph(&threshold.cell, sentences)
    };
    thresholds.iter().map(describe).collect()
}
