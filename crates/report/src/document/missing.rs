//! The trials and episodes that lack a figure. Each kind has a warning, a column, and a place among the worst trials.

use faultgap_metrics::{Kind, Metric};
use faultgap_results::{CellSummary, Outcome};

use crate::{
    view::View,
    words::{counted, listed, number},
};

pub struct MissingValues {
    pub title: String,
    pub caution: String,
    /// By cell.
    pub counts: Vec<Count>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Count {
    pub some: u64,
    pub all: u64,
    pub first_trial: Option<u64>,
}

pub fn missing_values(view: &View) -> Vec<MissingValues> {
    let mut missing_values = vec![censored(view)];
    for missing in view.metrics.iter().map(|metric| without_value(view, metric)) {
        if missing_values.iter().all(|earlier| earlier.counts != missing.counts) {
            missing_values.push(missing);
        }
    }
    missing_values.retain(|missing| missing.counts.iter().any(|count| count.some > 0));
    missing_values
}

/// Such as `12 of 80 trials`.
fn share(counts: &[Count], noun: &str) -> String {
    let (some, all) = counts.iter().fold((0, 0), |(some, all), count| (some + count.some, all + count.all));
    format!("{} of {}", number(some as f64), counted(all, noun))
}

fn censored(view: &View) -> MissingValues {
    let cells = &view.summary.cells;
    let causes = Outcome::ALL.into_iter().filter_map(|outcome| {
        let cause = match outcome {
            Outcome::Settled | Outcome::Held => return None,
            Outcome::Horizon => "had not settled by the horizon",
            Outcome::Stuck => "got stuck",
            Outcome::Limit => "hit a limit",
            Outcome::Error => "ended in an error",
            Outcome::Violated => "violated an invariant",
        };
        let trials: u64 = cells.iter().filter_map(|cell| cell.censored_by.get(&outcome)).sum();
        (trials > 0).then(|| format!("{} {cause}", number(trials as f64)))
    });
    let count = |cell: &CellSummary| Count {
        some: cell.censored,
        all: cell.trials,
        first_trial: cell.first_censored,
    };
    let counts: Vec<_> = cells.iter().map(count).collect();
    let caution = format!(
        "Censored: {} ({}). Their times are unknown and their counts are lower bounds, so they rank worst.",
        share(&counts, "trial"),
        listed(&causes.collect::<Vec<_>>()),
    );
    MissingValues { title: "Censored".into(), caution, counts }
}

/// Episodes that were still open, or trials that are not censored and lack a value which others in their cell have,
/// as after a wrong result.
fn without_value(view: &View, metric: &Metric) -> MissingValues {
    let (of_episodes, is_time) = (view.summary.is_of_episodes(metric), metric.kind == Kind::Time);
    let count = |cell: &CellSummary| {
        let (some, all) = match cell.stats(metric) {
            None if of_episodes => (0, 0),
            None => (0, cell.trials),
            Some(stats) if of_episodes => (stats.censored, stats.count),
            Some(stats) if is_time => (stats.censored.saturating_sub(cell.censored), cell.trials),
            Some(stats) => (cell.trials - stats.count, cell.trials),
        };
        Count { some, all, first_trial: cell.stats(metric).and_then(|stats| stats.first_without_value) }
    };
    let (name, counts) = (view.name(metric), Vec::from_iter(view.summary.cells.iter().map(count)));
    let (title, caution) = if of_episodes {
        let some = share(&counts, "episode");
        (
            "Episodes unsettled".into(),
            format!("{some} had not settled when their trial ended. They rank worst."),
        )
    } else {
        let (some, effect) = (
            share(&counts, "trial"),
            if is_time { "They rank worst" } else { "Its figures are of the others" },
        );
        (format!("No {name}"), format!("{some} ended with no value for {name}. {effect}."))
    };
    MissingValues { title, caution, counts }
}
