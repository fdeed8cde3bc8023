//! How the scenario's expectations fared.

use faultgap_results::{Status, Summary, Verdict};

use super::{
    Entry, Table, Tone,
    tables::{replay, titles},
};
use crate::{
    view::View,
    words::{self, counted, name_of},
};

/// A row for each of the scenario's expectations.
pub fn expectations(view: &View) -> Table {
    let each = || view.summary.expectations.chunk_by(|a, b| a.expectation == b.expectation);
    let row = |verdicts: &[Verdict]| {
        let cells = counted(verdicts.len(), "cell");
        let (result, place) = match verdicts.iter().filter(|verdict| !verdict.passed).count() {
            0 => (Entry::new("holds").tone(Tone::Good), cells),
            failed => (Entry::new("FAILS").tone(Tone::Bad), format!("{failed} of {cells}")),
        };
        // The settings that all of its cells share, which is what `where` picked them by.
        let shared = view.axes.iter().filter(|axis| axis.varies()).filter_map(|axis| {
            let first = axis.place(verdicts[0].cell);
            verdicts.iter().all(|verdict| axis.place(verdict.cell) == first).then(|| axis.setting(first))
        });
        let place = [place].into_iter().chain(shared).collect::<Vec<_>>().join(", ");
        vec![result, Entry::new(words::label(&verdicts[0].claim)), Entry::new(place)]
    };
    Table::new(titles(["Result", "Expectation", "Where"]), [], each().map(row), each().count())
}

/// A row for each cell in which an expectation failed.
pub fn failures(view: &View) -> Table {
    let failed = || view.summary.expectations.iter().filter(|verdict| !verdict.passed);
    let row = |verdict: &Verdict| {
        vec![
            Entry::new(words::label(&verdict.claim)),
            Entry::new(name_of(&view.summary.cells[verdict.cell].values)),
            Entry::new(observation(view.summary, verdict)),
            verdict.trial.map(|trial| replay(view, trial)).unwrap_or_default(),
        ]
    };
    Table::new(titles(["Failed", "Cell", "Because", "Trial"]), [], failed().map(row), failed().count())
}

/// A failure as one sentence.
pub fn failure(summary: &Summary, verdict: &Verdict) -> String {
    let cell = &summary.cells[verdict.cell].values;
    let place = if cell.is_empty() { String::new() } else { format!(" for {}", name_of(cell)) };
    let trial = verdict.trial.map(|trial| format!(" (see trial {trial})")).unwrap_or_default();
    format!("Failed{place}: {}: {}{trial}.", words::label(&verdict.claim), observation(summary, verdict))
}

/// What was seen, in the unit that the bound was written in.
pub fn observation(summary: &Summary, verdict: &Verdict) -> String {
    let value = verdict.observed.map(|value| words::digits(value, 9)).unwrap_or_default();
    match (verdict.status, verdict.violations) {
        (Status::NoData, _) => "the value is missing".into(),
        (Status::Censored, _) => {
            let cell = &summary.cells[verdict.cell];
            let hidden = cell.metrics[&verdict.metric].censored;
            let why =
                if hidden > cell.censored { words::why_absent(&verdict.metric) } else { "never settled" };
            format!(
                "unknown, because {} of {} {why}",
                words::number(hidden as f64),
                counted(cell.trials, "trial")
            )
        }
        (Status::Broken, Some(trials)) => {
            format!("{} out of bounds, the worst at {value}", counted(trials, "trial"))
        }
        (Status::Holds, Some(_)) => format!("the worst trial has {value}"),
        (_, None) => format!("it is {value}"),
    }
}
