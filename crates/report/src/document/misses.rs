//! Strikes that were due and missed.

use std::collections::BTreeMap;

use faultgap_results::{MissCause, Missed};

use super::{
    Entry, Table, Tone,
    tables::{replay, titles},
};
use crate::{
    view::View,
    words::{self, counted, name_of, number},
};

const MOST_NAMED: usize = 8;

fn cause_words(cause: MissCause) -> &'static str {
    match cause {
        MissCause::HitNothing => "hit nothing",
        MissCause::ChangedNothing => "changed nothing",
        MissCause::NeverCame => "never came before the trial ended",
    }
}

/// How many strikes each fault missed, if any did. `opening` begins the sentence.
pub fn sentence<'a>(opening: &str, all: impl IntoIterator<Item = &'a Missed>) -> Option<String> {
    // Faults that must strike come first.
    let mut totals: BTreeMap<_, f64> = BTreeMap::new();
    for Missed { miss, .. } in all {
        *totals.entry((miss.optional, &miss.fault, miss.cause)).or_default() += miss.strikes as f64;
    }
    let part = |(&(optional, fault, cause), &strikes): (&(bool, &String, MissCause), &f64)| {
        let optional = if optional { "the optional fault " } else { "" };
        format!(
            "{} of {optional}“{}” {}",
            counted(strikes as u64, "strike"),
            words::label(fault),
            cause_words(cause)
        )
    };
    let mut parts: Vec<String> = totals.iter().take(MOST_NAMED).map(part).collect();
    let others: f64 = totals.values().skip(MOST_NAMED).sum();
    parts.extend((others > 0.0).then(|| format!("{} more were missed", number(others))));
    (!parts.is_empty()).then(|| format!("{opening}: {}.", parts.join("; ")))
}

/// A row for each cell, fault and cause.
pub fn table(view: &View) -> Table {
    let all =
        || view.summary.cells.iter().flat_map(|cell| cell.missed.iter().map(move |missed| (cell, missed)));
    let rows = all().map(|(cell, Missed { miss, trials, first_trial })| {
        let fault = Entry::new(words::label(&miss.fault));
        vec![
            if miss.optional { fault.note("optional") } else { fault.tone(Tone::Doubt) },
            Entry::new(name_of(&cell.values)),
            Entry::new(cause_words(miss.cause)),
            replay(view, *first_trial),
            Entry::new(number(miss.strikes as f64)),
            Entry::new(number(*trials as f64)),
        ]
    });
    Table::new(
        titles(["Fault", "Cell", "Cause", "First in"]),
        titles(["Strikes", "Trials"]),
        rows,
        all().count(),
    )
}
