//! How the scenario's expectations fared.

use faultgap_metrics::Conclusion;
use faultgap_results::{Estimate, EvidenceGap, ExpectationVerdict, Stat, Summary};

use super::{
    Badge, Entry, Table, invariants,
    tables::{replay, titles},
};
use crate::{
    view::View,
    words::{self, Unit, capitalized, counted, listed, name_of, number},
};

const MOST_FAULTS: usize = 3;

/// A row for each of the scenario's expectations.
pub fn expectations(view: &View) -> Table {
    let each = || view.summary.expectations.chunk_by(|a, b| a.expectation == b.expectation);
    let row = |verdicts: &[ExpectationVerdict]| {
        let cells = counted(verdicts.len(), "cell");
        let status = Conclusion::of_all(verdicts.iter().map(|verdict| verdict.status));
        let place = if status.holds() { cells } else { format!("{} of {cells}", count(verdicts, status)) };
        // The settings that all of its cells share, which is what `where` picked them by.
        let shared = view.axes.iter().filter(|axis| axis.varies()).filter_map(|axis| {
            let first = axis.place(verdicts[0].cell);
            verdicts.iter().all(|verdict| axis.place(verdict.cell) == first).then(|| axis.setting(first))
        });
        let left_out = left_out(verdicts).into_iter().filter(|_| status.holds());
        let place = [place].into_iter().chain(shared).chain(left_out).collect::<Vec<_>>().join(", ");
        vec![result(status), Entry::new(words::label(&verdicts[0].claim)), Entry::new(place)]
    };
    Table::new(titles(["Result", "Expectation", "Where"]), [], each().map(row), each().count())
}

/// A row for each statistic that was judged by its interval.
pub fn intervals(view: &View) -> Table {
    let each = || view.summary.expectations.iter().filter_map(|verdict| Some((verdict, verdict.interval?)));
    let row = |(verdict, interval): (&ExpectationVerdict, Estimate)| {
        let metric = view
            .summary
            .metric(&verdict.over.qualify(&verdict.metric))
            .filter(|_| verdict.stat != Stat::Share);
        let (unit, cell) = (metric.map_or(Unit::Percent, Unit::of), &view.summary.cells[verdict.cell]);
        // Enough digits to tell the ends apart.
        let width = interval.interval().map_or(0.0, |(low, high)| high - low);
        let significant =
            if width > 0.0 { 2 + (interval.value.abs() / width).log10().max(1.0) as i32 } else { 3 };
        let (scale, suffix) = unit.scale(interval.value);
        let show = |value: Option<f64>| {
            value.map_or("open".into(), |value| words::digits(value / scale, significant) + suffix)
        };
        let numbers = [Some(interval.value), interval.low, interval.high]
            .map(show)
            .into_iter()
            .chain([number(cell.trials as f64)]);
        [words::label(&verdict.claim), name_of(&cell.values)]
            .into_iter()
            .chain(numbers)
            .map(Entry::new)
            .collect()
    };
    Table::new(
        titles(["Claim", "Cell"]),
        titles(["Value", "Low", "High", "Trials"]),
        each().map(row),
        each().count(),
    )
}

fn count(verdicts: &[ExpectationVerdict], status: Conclusion) -> usize {
    verdicts.iter().filter(|verdict| verdict.status == status).count()
}

pub(super) fn result(status: Conclusion) -> Entry {
    let words = if status.holds() { status.words().to_owned() } else { status.words().to_uppercase() };
    Entry::new(words).tone(Badge::from(status).tone)
}

/// The trials or episodes on which the verdicts of one expectation do not rest.
fn left_out(verdicts: &[ExpectationVerdict]) -> Vec<String> {
    let (without_value, cut_short) =
        verdicts.iter().fold((0, 0), |(a, b), verdict| (a + verdict.without_value, b + verdict.cut_short));
    let parts = [(without_value, "with no value"), (cut_short, "that the horizon cut short")];
    let parts = parts.into_iter().filter(|(count, _)| *count > 0);
    parts
        .map(|(count, why)| format!("leaving out {} {why}", counted(count, verdicts[0].over.noun())))
        .collect()
}

/// All the verdicts in one sentence.
pub fn overall(summary: &Summary) -> String {
    if let Some(shard) = summary.shard {
        return format!("This is shard {shard}: expectations are judged after `faultgap merge`.");
    }
    let checks = counted(summary.expectations.len(), "check");
    match [Conclusion::Broken, Conclusion::NotShown].map(|status| count(&summary.expectations, status)) {
        _ if summary.expectations.is_empty() => "The scenario sets no expectations.".into(),
        [0, 0] => format!("Every expectation holds ({checks})."),
        [broken, 0] => format!("Expectations are broken in {broken} of {checks}."),
        [0, not_shown] => format!("Expectations are not shown in {not_shown} of {checks}."),
        [broken, not_shown] => {
            format!("Expectations are broken in {broken} of {checks}, and not shown in {not_shown}.")
        }
    }
}

/// The verdicts that do not hold, the broken ones first.
pub fn failed(summary: &Summary) -> impl Iterator<Item = &ExpectationVerdict> {
    let with = move |status| summary.expectations.iter().filter(move |verdict| verdict.status == status);
    with(Conclusion::Broken).chain(with(Conclusion::NotShown))
}

/// A row for each cell in which an invariant or an expectation does not hold.
pub fn failures(view: &View) -> Table {
    let row = |verdict: &ExpectationVerdict| {
        vec![
            result(verdict.status),
            Entry::new(words::label(&verdict.claim)),
            Entry::new(view.cell_name(&view.summary.cells[verdict.cell])),
            Entry::new(cause(verdict)),
            verdict.trial.map(|trial| replay(view, trial)).unwrap_or_default(),
        ]
    };
    let (titles, failed) =
        (titles(["Result", "Expectation", "Cell", "Because", "Trial"]), || failed(view.summary));
    let count = view.summary.violations().count() + failed().count();
    Table::new(titles, [], invariants::rows(view).chain(failed().map(row)), count)
}

/// A failure as one sentence.
pub fn failure(summary: &Summary, verdict: &ExpectationVerdict) -> String {
    let cell = &summary.cells[verdict.cell].values;
    let place = if cell.is_empty() { String::new() } else { format!(" for {}", name_of(cell)) };
    let trial = verdict.trial.map(|trial| format!(" (see trial {trial})")).unwrap_or_default();
    let (status, claim) = (capitalized(verdict.status.words()), words::label(&verdict.claim));
    format!("{status}{place}: {claim}: {}{trial}.", cause(verdict))
}

/// Why it does not hold. Values are in the unit that the bound was written in.
pub fn cause(verdict: &ExpectationVerdict) -> String {
    let noun = verdict.over.noun();
    let of_all = |some: u64| {
        format!("{} of {}", number(some as f64), counted(verdict.judged + verdict.cut_short, noun))
    };
    let at_least = if verdict.observed_at_least { " or more" } else { "" };
    let show = |value: f64, digits: i32| match verdict.stat {
        Stat::Share => Unit::Percent.show(value),
        _ => words::digits(value, digits),
    };
    let value = verdict.observed.map(|value| show(value, 9) + at_least);
    let interval = match verdict.interval.map(|interval| (interval.low, interval.high)).unwrap_or_default() {
        (Some(low), Some(high)) => format!("anywhere from {} to {}", show(low, 5), show(high, 5)),
        (Some(low), None) => format!("anywhere from {} up", show(low, 5)),
        (None, Some(high)) => format!("anywhere up to {}", show(high, 5)),
        (None, None) => "unknown".into(),
    };
    match (&verdict.cause, value) {
        (Some(EvidenceGap::NoValues), _) => format!("no {noun} has a value"),
        (Some(EvidenceGap::TooFewTrials), _) => {
            format!("{} leave it {interval}", counted(verdict.judged, noun))
        }
        (Some(EvidenceGap::Censored { count }), _) => {
            format!("{} never settled (censored)", of_all(*count))
        }
        (Some(EvidenceGap::WithoutValue { count }), _) => format!("{} ended with no value", of_all(*count)),
        (Some(EvidenceGap::MissedStrikes { faults }), _) => {
            let mut names: Vec<_> =
                faults.iter().take(MOST_FAULTS).map(|name| format!("“{}”", words::label(name))).collect();
            names.extend((faults.len() > MOST_FAULTS).then(|| counted(faults.len() - MOST_FAULTS, "other")));
            format!("strikes of {} were missed, which only `optional: true` allows", listed(&names))
        }
        (None, Some(value)) if verdict.stat == Stat::All => {
            format!("{} out of bounds, the worst at {value}", counted(verdict.violations, noun))
        }
        (None, Some(value)) => format!("it is {value}"),
        (None, None) => format!("{} are out of bounds", of_all(verdict.violations)),
    }
}
