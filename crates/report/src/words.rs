//! Numbers, metrics and swept values as a reader wants to see them.

use std::collections::HashMap;

use faultgap_metrics::{Kind, Metric, STABILIZATION_TIME};
use faultgap_results::{CASE_AXIS, Estimate, Judgement, Stat, slug};
use faultgap_settings::{Duration, Value, parse_number};

/// The most characters of a name or label that are shown.
const LONGEST_LABEL: usize = 160;
/// Leaves room for a number within the length of a slug.
const NUMBERED_STEM: usize = 70;

/// A user's text on one line, without the characters that steer terminals, reverse text or break XML.
pub fn clean(text: &str, longest: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || is_unprintable(c)).filter(|word| !word.is_empty());
    let mut line = words.collect::<Vec<_>>().join(" ");
    if let Some((cut, _)) = line.char_indices().nth(longest) {
        line.replace_range(cut.., "…");
    }
    line
}

pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

pub fn label(text: &str) -> String {
    clean(text, LONGEST_LABEL)
}

pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `a, b and c`.
pub fn listed(items: &[String]) -> String {
    match items {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The same, with all but the first few of a long list only counted.
pub fn abridged(items: &[String], most: usize) -> String {
    match items.len() {
        count if count <= most => listed(items),
        count => format!("{} and {} others", items[..most - 1].join(", "), number((count - most + 1) as f64)),
    }
}

/// Makes names for files, no two alike.
#[derive(Default)]
pub struct FileNames(HashMap<String, u32>);

impl FileNames {
    /// A name that resembles `name`, with a number if that has been given out before.
    pub fn next(&mut self, name: &str) -> String {
        let name = slug(name);
        match *self.0.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => name,
            // The numbered name may be that of something else, too.
            uses => self.next(&format!("{}-{uses}", &name[..name.len().min(NUMBERED_STEM)])),
        }
    }
}

pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", number(count as f64), if count == 1 { "" } else { "s" })
}

/// Three significant digits, or all that come before the point.
pub fn number(value: f64) -> String {
    digits(value, 3)
}

pub fn digits(value: f64, significant: i32) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let magnitude = value.abs().log10().floor() as i32;
    if !(-5..15).contains(&magnitude) {
        return format!("{value:.2e}");
    }
    let text = format!("{:.*}", (significant - 1 - magnitude).max(0) as usize, value.abs());
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let mut shown = String::from(if value < 0.0 { "-" } else { "" });
    for (place, digit) in whole.chars().enumerate() {
        shown.extend((place > 0 && (whole.len() - place) % 3 == 0).then_some(','));
        shown.push(digit);
    }
    match fraction.trim_end_matches('0') {
        "" => shown,
        fraction => format!("{shown}.{fraction}"),
    }
}

/// How the values of a metric or swept key are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Plain,
    /// The values are milliseconds.
    Time,
    /// The values are shares of 1.
    Percent,
    /// The values are ratios.
    Times,
}

impl Unit {
    pub fn of(metric: &Metric) -> Self {
        match metric.kind {
            Kind::Time => Self::Time,
            Kind::Flag | Kind::Share => Self::Percent,
            Kind::Count | Kind::Number => Self::Plain,
        }
    }

    pub fn show(self, value: f64) -> String {
        let (scale, suffix) = self.scale(value);
        // Nearly all must not read as all.
        let significant = if self == Self::Percent && value > 0.999 && value < 1.0 { 7 } else { 3 };
        digits(value / scale, significant) + suffix
    }

    pub fn scale(self, value: f64) -> (f64, &'static str) {
        match (self, value.abs()) {
            (Self::Plain, _) => (1.0, ""),
            (Self::Times, _) => (1.0, "×"),
            (Self::Percent, _) => (0.01, "%"),
            (Self::Time, 999.5..) => (1e3, " s"),
            (Self::Time, 0.0 | 0.9995..) => (1.0, " ms"),
            (Self::Time, 0.000_999_5..) => (1e-3, " µs"),
            (Self::Time, _) => (1e-6, " ns"),
        }
    }

    /// The interval in words. Empty if there is none, or if its ends read the same.
    pub fn interval(self, estimate: Estimate) -> String {
        match (estimate.low, estimate.high) {
            (Some(low), Some(high)) if self.show(low) != self.show(high) => self.span(low, high),
            (Some(low), None) => format!("{} or more", self.show(low)),
            (None, Some(high)) => format!("{} or less", self.show(high)),
            _ => String::new(),
        }
    }

    /// Such as `12 ms (11 to 14 ms)`.
    pub fn estimate(self, estimate: Estimate) -> String {
        match self.interval(estimate) {
            interval if interval.is_empty() => self.show(estimate.value),
            interval => format!("{} ({interval})", self.show(estimate.value)),
        }
    }

    /// `low to high`, or one value if they read the same.
    pub fn span(self, low: f64, high: f64) -> String {
        let (first, last) = (self.show(low), self.show(high));
        let suffix = self.scale(high).1;
        match first.strip_suffix(suffix).filter(|_| self == Self::Time) {
            _ if first == last => last,
            Some(bare) => format!("{bare} to {last}"),
            None => format!("{first} to {last}"),
        }
    }
}

/// A metric in words. `after_faults` tells repair from convergence out of an arbitrary start.
pub fn metric_name(metric: &Metric, after_faults: bool) -> String {
    if metric.is(&STABILIZATION_TIME) && !after_faults {
        "stabilization time".into()
    } else {
        label(metric.words)
    }
}

/// A space and the unit, for a metric whose values do not show it themselves.
pub fn unit_suffix(metric: &Metric) -> String {
    let is_shown = Unit::of(metric) != Unit::Plain || metric.unit.is_empty();
    if is_shown { String::new() } else { format!(" {}", label(metric.unit)) }
}

pub fn stat_name(stat: Stat) -> &'static str {
    match stat {
        Stat::Min => "minimum",
        Stat::Max => "maximum",
        Stat::P95 => "95th percentile",
        Stat::P99 => "99th percentile",
        other => other.name(),
    }
}

pub fn judgement_name(judgement: Judgement) -> &'static str {
    match judgement {
        Judgement::Regressed => "worse",
        Judgement::Changed => "changed",
        Judgement::Missing => "missing",
        Judgement::TooFewTrials => "too few trials",
        Judgement::Censored => "censored",
        Judgement::Improved => "better",
        Judgement::NoClearChange => "no clear change",
        Judgement::Identical => "identical",
    }
}

/// A ratio as a signed percentage.
pub fn relative(ratio: f64) -> String {
    format!("{}{}%", if ratio > 1.0 { "+" } else { "" }, digits((ratio - 1.0) * 100.0, 2))
}

/// A swept key without its dots, and without a first part that goes without saying.
fn key_words(axis: &str) -> String {
    let key = match axis.split_once('.') {
        Some(("network" | "protocol" | "execution" | "topology", rest)) => rest,
        _ => axis,
    };
    label(&key.replace(['.', '_'], " "))
}

/// A swept key in words. A fault's name is left out.
pub fn axis_name(axis: &str) -> String {
    let of_fault = axis.strip_prefix("faults.").and_then(|rest| rest.split_once('.')).map(|(_, key)| key);
    let name = match (axis, of_fault) {
        ("network.loss" | "network.loss.rate", _) => "message loss",
        ("network.corrupt", _) => "message corruption",
        ("network.duplicate", _) => "message duplication",
        ("network.reorder", _) => "message reordering",
        ("network.latency", _) => "link latency",
        ("topology.nodes", _) => "network size",
        (_, Some("at")) => "fault time",
        (_, Some("for")) => "fault duration",
        (_, Some("every" | "every.mean")) => "time between faults",
        (_, Some("nodes.random")) => "number of victims",
        (_, Some("nodes.distance")) => "distance between victims",
        (_, Some(key)) => return format!("fault {}", key_words(key)),
        _ => return key_words(axis),
    };
    name.into()
}

/// A swept value as a quantity, if it is one.
pub fn quantity(axis: &str, text: &str) -> Option<(f64, Unit)> {
    let key = axis.rsplit('.').next().unwrap_or(axis);
    // The `rate` of a link or a fault is a chance, or the speed of a clock. That of a protocol may be anything.
    let is_share = matches!(key, "loss" | "duplicate" | "reorder" | "corrupt");
    let is_ratio = key == "rate" && !axis.starts_with("protocol.");
    match parse_number(text) {
        _ if axis == CASE_AXIS => None,
        Some(share) if is_ratio || (is_share && (0.0..=1.0).contains(&share)) => Some((share, Unit::Percent)),
        Some(number) => Some((number, Unit::Plain)),
        None => text.parse::<Duration>().ok().map(|duration| (duration.as_millis(), Unit::Time)),
    }
}

/// For a swept fault or list of faults, what they are called: each by its name, or else its kind.
pub fn fault_names(axis: &str, text: &str) -> Option<String> {
    let is_of_faults =
        axis == "faults" || axis.strip_prefix("faults.").is_some_and(|rest| !rest.contains('.'));
    let value: Value = is_of_faults.then(|| serde_yaml::from_str(text).ok())??;
    let faults = value.as_sequence().map_or(std::slice::from_ref(&value), Vec::as_slice);
    let names = faults.iter().map(|fault| fault.get("name").or(fault.get("kind")).unwrap_or(fault).as_str());
    Some(if faults.is_empty() { "no fault".into() } else { names.collect::<Option<Vec<_>>>()?.join(" + ") })
}

/// A swept value, with all of its digits.
pub fn swept(axis: &str, text: &str) -> String {
    match quantity(axis, text) {
        Some((share, Unit::Percent)) => digits(share * 100.0, 10) + "%",
        None if text == "true" => "on".into(),
        None if text == "false" => "off".into(),
        _ => label(text),
    }
}

/// A swept value with as much of its key as it needs to be understood.
pub fn setting(axis: &str, text: &str) -> String {
    with_key(axis, &swept(axis, text))
}

/// The same, for words that stand for one or more of the key's values.
pub fn with_key(axis: &str, values: &str) -> String {
    match axis {
        "protocol" | CASE_AXIS | "execution" | "topology" | "runtime" => values.to_owned(),
        "topology.nodes" => format!("{values} nodes"),
        _ if axis.starts_with("faults.") => {
            let key = &axis["faults.".len()..];
            let named = !key.starts_with(|c: char| c.is_ascii_digit());
            format!("{}{} {values}", if named { "" } else { "fault " }, label(&key.replace('.', " ")))
        }
        _ => format!("{} {values}", key_words(axis)),
    }
}

pub fn cell_name<'a>(values: impl IntoIterator<Item = (&'a String, &'a String)>) -> String {
    let parts: Vec<String> = values.into_iter().map(|(axis, text)| setting(axis, text)).collect();
    if parts.is_empty() { "all trials".into() } else { parts.join(", ") }
}

pub fn name_of(values: &[(String, String)]) -> String {
    cell_name(values.iter().map(|(axis, text)| (axis, text)))
}
