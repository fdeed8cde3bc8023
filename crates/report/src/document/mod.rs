//! What a report says, as plain sentences and tables that every format sets in its own way.

mod cautions;
mod differences;
mod finding;
pub mod invariants;
pub mod misses;
mod missing;
pub mod notable;
mod places;
pub mod tables;
pub mod verdicts;

use faultgap_metrics::Conclusion;
use serde::Serialize;

use crate::{
    view::View,
    words::{self, counted},
};

const LONGEST_DESCRIPTION: usize = 4_000;

#[derive(Serialize)]
pub struct Report {
    pub name: String,
    pub description: String,
    /// The size and seed of the campaign.
    pub scope: String,
    /// Nothing if there is nothing to judge.
    pub status: Option<Badge>,
    pub verdict: String,
    pub finding: Vec<String>,
    /// What limits the finding, such as censoring.
    pub cautions: Vec<String>,
    pub results: Table,
    /// A live run against its simulation.
    pub beside: Table,
    pub growth: Table,
    pub contrasts: Table,
    pub expectations: Table,
    pub intervals: Table,
    pub failures: Table,
    pub missed: Table,
    pub worst: Table,
}

/// How a conclusion is marked.
#[derive(Clone, Copy, Serialize)]
pub struct Badge {
    #[serde(skip)]
    pub conclusion: Conclusion,
    pub tone: Tone,
    sign: char,
}

impl From<Conclusion> for Badge {
    fn from(conclusion: Conclusion) -> Self {
        let (tone, sign) = match conclusion {
            Conclusion::Holds => (Tone::Good, '✓'),
            Conclusion::NotShown => (Tone::Doubt, '?'),
            Conclusion::Broken => (Tone::Bad, '✗'),
        };
        Self { conclusion, tone, sign }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Entry>>,
    /// Rows that there was no room for.
    pub left_out: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Column {
    pub title: String,
    pub numeric: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Entry {
    pub text: String,
    /// Set smaller, or left out where room is short: an interval, mostly.
    pub note: String,
    pub tone: Tone,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    #[default]
    Plain,
    Good,
    /// Neither shown nor broken.
    Doubt,
    Bad,
    Command,
}

impl Table {
    /// The most rows that a table is ever given.
    const MOST_ROWS: usize = 300;

    pub fn new(
        names: impl IntoIterator<Item = String>,
        numbers: impl IntoIterator<Item = String>,
        rows: impl IntoIterator<Item = Vec<Entry>>,
        count: usize,
    ) -> Self {
        let names = names.into_iter().map(|title| Column { title, numeric: false });
        let columns = names.chain(numbers.into_iter().map(|title| Column { title, numeric: true })).collect();
        let rows: Vec<_> = rows.into_iter().take(Self::MOST_ROWS).collect();
        Self { columns, left_out: count - rows.len(), rows }
    }

    /// The first rows, and a sentence about the others if there are any.
    pub fn first(&self, most: usize) -> (&[Vec<Entry>], Option<String>) {
        let shown = &self.rows[..self.rows.len().min(most)];
        let hidden = self.left_out + self.rows.len() - shown.len();
        (shown, (hidden > 0).then(|| format!("And {}.", counted(hidden, "more row"))))
    }
}

impl Entry {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}

impl Report {
    /// Those that have rows, each with a name for its file and a title.
    pub fn tables(self) -> impl Iterator<Item = (&'static str, &'static str, Table)> {
        let tables = [
            ("results", "Results, with 95% confidence intervals", self.results),
            ("live", "Live beside the simulation", self.beside),
            ("growth", "Fitted growth, with 95% confidence intervals", self.growth),
            ("contrasts", "Paired comparison, with 95% confidence intervals", self.contrasts),
            ("expectations", "Expectations", self.expectations),
            ("intervals", "Claims judged by their intervals", self.intervals),
            ("failures", "What does not hold", self.failures),
            ("missed", "Missed strikes", self.missed),
            ("worst", "Worst trials", self.worst),
        ];
        tables.into_iter().filter(|(.., table)| !table.rows.is_empty())
    }

    pub fn new(view: &View) -> Self {
        let summary = view.summary;
        let scope = match summary.cells.len() {
            1 => counted(summary.trials, "trial"),
            cells if summary.has_uneven_cells() => {
                format!("{} of up to {}", counted(cells, "cell"), counted(summary.trials, "trial"))
            }
            cells => format!("{} of {}", counted(cells, "cell"), counted(summary.trials, "trial")),
        };
        Self {
            name: words::label(&summary.name),
            description: words::clean(&summary.description, LONGEST_DESCRIPTION),
            scope: format!("{scope}, seed {}", summary.seed),
            status: summary
                .status
                .filter(|_| !summary.expectations.is_empty() || !summary.invariants.is_empty())
                .map(Badge::from),
            verdict: Vec::from_iter(
                invariants::overall(summary).into_iter().chain([verdicts::overall(summary)]),
            )
            .join(" "),
            finding: finding::sentences(view),
            cautions: cautions::sentences(view),
            results: tables::results(view),
            beside: tables::beside(view),
            growth: tables::growth(view),
            contrasts: tables::contrasts(view),
            expectations: verdicts::expectations(view),
            intervals: verdicts::intervals(view),
            failures: verdicts::failures(view),
            missed: misses::table(view),
            worst: tables::worst(view),
        }
    }
}
