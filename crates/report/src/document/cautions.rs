//! What limits the finding.

use faultgap_results::{CellSummary, Outcome};

use crate::{
    view::View,
    words::{self, Unit, counted, listed, number},
};

const LATENESS: &str = "mean_lateness_ms";

pub fn sentences(view: &View) -> Vec<String> {
    let mut cautions = Vec::new();
    if view.censored() > 0 {
        let causes = Outcome::ALL.into_iter().filter_map(|outcome| {
            let cause = match outcome {
                Outcome::Settled | Outcome::Held => return None,
                Outcome::Horizon => "reached the horizon",
                Outcome::Stuck => "got stuck",
                Outcome::Limit => "hit a limit",
                Outcome::Error => "ended in an error",
            };
            let trials: u64 =
                view.summary.cells.iter().filter_map(|cell| cell.censored_by.get(&outcome)).sum();
            (trials > 0).then(|| format!("{} {cause}", number(trials as f64)))
        });
        cautions.push(format!(
            "Censored: {} of {} ({}). Their times are unknown and their counts are lower bounds, so they rank worst.",
            number(view.censored() as f64),
            counted(view.trials(), "trial"),
            listed(&causes.collect::<Vec<_>>()),
        ));
    }
    cautions.extend(view.metrics.iter().filter_map(|metric| absent_times(view, metric)));
    if view.summary.shard.is_some() {
        cautions
            .push(format!("These figures rest on this shard's {} alone.", counted(view.trials(), "trial")));
    }
    if !view.summary.reproducible {
        cautions.push("This is a live run: the same seed will not give the same numbers again.".into());
        cautions.extend(lateness(view));
    }
    cautions
}

/// Trials that reached their stop and still lack a time, as after a wrong result.
fn absent_times(view: &View, metric: &str) -> Option<String> {
    let of_cell = |cell: &CellSummary| cell.metrics.get(metric)?.censored.checked_sub(cell.censored);
    let trials: u64 = view.summary.cells.iter().filter_map(of_cell).sum();
    (trials > 0).then(|| {
        let (some, all) = (number(trials as f64), counted(view.trials(), "trial"));
        let (why, name) = (words::why_absent(metric), view.name(metric));
        format!("{some} of {all} {why}. Their {name} is unknown, and ranks worst.")
    })
}

/// Says how punctual a live run was, since lateness stretches its times.
fn lateness(view: &View) -> Option<String> {
    let of_cell = |cell: &CellSummary| cell.metrics.get(LATENESS)?.highest;
    let (worst, _) = view.summary.cells.iter().filter_map(of_cell).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let worst = Unit::of(LATENESS).show(worst);
    Some(format!("In the least punctual trial, messages and timers were on average {worst} late."))
}
