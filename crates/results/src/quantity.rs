//! What statistics are taken of: a column of trials, a column of episodes, or the sum of all traffic.

use faultgap_metrics::{DURATION, HEARTBEATS, Kind, Metric, OBSERVED, SENT, SETTLED, intern};
use faultgap_settings::Problem;

use crate::{
    Error, Folder, Manifest, Over, Row,
    table::{Rows, Table},
};

/// `sent` leaves heartbeats out, and so would flatter a protocol that needs them.
pub static TRAFFIC: Metric =
    Metric::count("sent_and_heartbeats", "messages and heartbeats sent").lower_is_better();

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantity {
    pub metric: Metric,
    source: ValueSource,
}

/// Places in the values of a row or an episode.
#[derive(Clone, Copy, Debug)]
enum ValueSource {
    Trials(usize),
    Traffic { sent: usize, heartbeats: usize },
    Episodes { column: usize, settled: Option<usize>, span: Option<[usize; 2]>, trial_settled: usize },
}

/// A quantity in one trial or episode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    /// NaN if there is none.
    pub value: f64,
    pub censored: bool,
    /// For an episode that was under way at the horizon of an ongoing trial, the time since its fault's last action.
    pub cut_after: Option<f64>,
}

impl Sample {
    /// Whether censoring leaves the true value unknown.
    #[inline]
    pub fn is_hidden(self, metric: &Metric) -> bool {
        self.censored && (metric.is_hidden_by_censoring() || self.value.is_nan())
    }

    /// The value as statistics see it: infinite if it is hidden, which ranks it above all others.
    #[inline]
    pub fn ranked(self, metric: &Metric) -> f64 {
        if self.is_hidden(metric) { f64::INFINITY } else { self.value }
    }
}

impl Manifest {
    pub(crate) fn quantities(&self) -> Vec<Quantity> {
        let stored =
            |(place, &metric): (usize, &Metric)| Quantity { metric, source: ValueSource::Trials(place) };
        let traffic = (self.standard_index(&SENT).zip(self.standard_index(&HEARTBEATS)))
            .filter(|_| self.metric(TRAFFIC.name).is_none())
            .map(|(sent, heartbeats)| Quantity {
                metric: TRAFFIC,
                source: ValueSource::Traffic { sent, heartbeats },
            });
        let place = |wanted: &Metric| self.episode_metrics.iter().position(|metric| metric.is(wanted));
        let (settled, span) =
            (place(&SETTLED), place(&DURATION).zip(place(&OBSERVED)).map(<[usize; 2]>::from));
        let trial_settled = self.standard_index(&SETTLED).expect("a sound manifest has this column");
        let of_episodes = |(column, metric): (usize, &Metric)| {
            let words = match metric.is(&SETTLED) {
                true => "episodes settled".to_owned(),
                false if metric.kind == Kind::Flag => metric.words.to_owned(),
                false => format!("{} by episode", metric.words),
            };
            Quantity {
                metric: Metric {
                    name: intern(&Over::Episodes.qualify(metric.name)),
                    words: intern(&words),
                    ..*metric
                },
                source: ValueSource::Episodes { column, settled, span, trial_settled },
            }
        };
        let episodes = self.episode_metrics.iter().enumerate().map(of_episodes);
        self.metrics.iter().enumerate().map(stored).chain(traffic).chain(episodes).collect()
    }

    /// The one that a chart or a comparison names.
    pub(crate) fn quantity(&self, name: &str) -> Result<Quantity, Problem> {
        let all = self.quantities();
        let found = all.iter().find(|quantity| quantity.metric.name == name).copied();
        found.ok_or_else(|| Problem::unknown("metric", name, all.iter().map(|quantity| quantity.metric.name)))
    }
}

impl Quantity {
    pub fn is_of_episodes(&self) -> bool {
        matches!(self.source, ValueSource::Episodes { .. })
    }

    /// Visits its value in a trial, or in each of the trial's episodes.
    #[inline]
    pub fn samples(&self, row: &Row, censored: bool, mut visit: impl FnMut(Sample)) {
        let whole = |value| Sample { value, censored, cut_after: None };
        match self.source {
            ValueSource::Trials(place) => visit(whole(row.values[place])),
            ValueSource::Traffic { sent, heartbeats } => {
                // The greater of NaN and 0 is 0.
                visit(whole(row.values[sent] + row.values[heartbeats].max(0.0)));
            }
            ValueSource::Episodes { column, settled, span, trial_settled } => {
                let is_ongoing = !censored && row.values[trial_settled].is_nan();
                for values in row.episodes.iter().map(|episode| &episode.values) {
                    let is_open = settled.is_some_and(|place| values[place] == 0.0);
                    let waited =
                        span.map_or(f64::NAN, |[duration, observed]| values[observed] - values[duration]);
                    visit(Sample {
                        value: values[column],
                        censored: is_open,
                        cut_after: (is_open && is_ongoing).then_some(waited),
                    });
                }
            }
        }
    }

    /// One value for the trial, to set against its pair. Of episodes it is the mean, as far as they were observed.
    #[inline]
    pub fn of_trial(&self, row: &Row, censored: bool) -> Sample {
        if let ValueSource::Trials(place) = self.source {
            return Sample { value: row.values[place], censored, cut_after: None };
        }
        let (mut sum, mut count) = (0.0, 0.0);
        self.samples(row, censored, |sample| {
            if !sample.value.is_nan() {
                (sum, count) = (sum + sample.value, count + 1.0);
            }
        });
        Sample { value: sum / count, censored, cut_after: None }
    }
}

impl Folder {
    /// A reader from the start of `cell`, for no more than these quantities need.
    pub(crate) fn rows_for<'a>(
        &self,
        cell: usize,
        quantities: impl IntoIterator<Item = &'a Quantity>,
    ) -> Result<Rows, Error> {
        let (mut tables, mut wanted) = (Vec::new(), Vec::new());
        for quantity in quantities {
            match quantity.source {
                ValueSource::Trials(place) => wanted.push(place),
                ValueSource::Traffic { sent, heartbeats } => wanted.extend([sent, heartbeats]),
                ValueSource::Episodes { .. } => tables.push(Table::Episodes),
            }
        }
        wanted.sort_unstable();
        wanted.dedup();
        self.rows_from(cell, &tables, wanted)
    }
}

/// The two sides of a pair as they are ranked. A value that only one side has never came in the other.
pub(crate) fn ranked_pair(metric: &Metric, pair: [Sample; 2]) -> [f64; 2] {
    let one_has_it = pair.iter().any(|sample| !sample.value.is_nan());
    pair.map(|sample| if one_has_it && sample.value.is_nan() { f64::INFINITY } else { sample.ranked(metric) })
}
