//! What limits the finding.

use std::collections::BTreeMap;

use faultgap_metrics::MEAN_LATENESS;
use faultgap_results::CellSummary;

use super::{misses, missing::missing_values};
use crate::{
    view::View,
    words::{self, Unit, counted},
};

const MOST_CAUSES: usize = 4;
const LONGEST_NOTE: usize = 600;

pub fn sentences(view: &View) -> Vec<String> {
    let mut cautions: Vec<_> =
        missing_values(view).into_iter().map(|missing| missing.caution).chain(ongoing(view)).collect();
    cautions
        .extend(misses::sentence("Missed strikes", view.summary.cells.iter().flat_map(|cell| &cell.missed)));
    if view.summary.shard.is_some() {
        cautions
            .push(format!("These figures rest on this shard's {} alone.", counted(view.trials(), "trial")));
    }
    if !view.summary.reproducible {
        cautions.push("This is a live run: the same seed will not give the same numbers again.".into());
        cautions.extend(lateness(view));
    }
    cautions
        .extend(view.summary.notes.iter().map(|note| format!("Note: {}", words::clean(note, LONGEST_NOTE))));
    cautions
}

/// Says which cells never come to an end, and why.
fn ongoing(view: &View) -> Vec<String> {
    let mut by_cause: BTreeMap<&str, usize> = BTreeMap::new();
    for cause in view.summary.cells.iter().filter_map(|cell| cell.ongoing.as_deref()) {
        *by_cause.entry(cause).or_default() += 1;
    }
    let sentence = |(cause, cells): (&str, usize)| {
        let all = view.summary.cells.len();
        let place =
            if cells == all { String::new() } else { format!(" in {cells} of {}", counted(all, "cell")) };
        format!(
            "Ongoing{place}: {}. Trials run to the horizon, and counts are for that span.",
            words::label(cause)
        )
    };
    by_cause.into_iter().take(MOST_CAUSES).map(sentence).collect()
}

/// Says how punctual a live run was, since lateness stretches its times.
fn lateness(view: &View) -> Option<String> {
    let of_cell = |cell: &CellSummary| cell.stats(&MEAN_LATENESS)?.highest;
    let (worst, _) = view.summary.cells.iter().filter_map(of_cell).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let worst = Unit::Time.show(worst);
    Some(format!("In the least punctual trial, messages and timers were on average {worst} late."))
}
