use std::sync::Arc;

use faultgap_metrics::SETTLED;

use super::{Table, needs_apostrophe};
use crate::{Manifest, Row};

/// Turns rows into the bytes of the CSV files. Workers share one, so that the writer only has to append.
#[derive(Clone, Debug)]
pub struct Encoder {
    /// Each cell's swept values, as `,a,b`.
    cells: Arc<[Vec<u8>]>,
    trials: u64,
    metrics: usize,
    episode_metrics: usize,
    settled: Option<usize>,
    has_invariants: bool,
}

/// The bytes of consecutive rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batch {
    pub(crate) tables: [Vec<u8>; Table::ALL.len()],
    pub(crate) trials: Vec<u64>,
}

impl Batch {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.trials.len()
    }

    pub fn is_empty(&self) -> bool {
        self.trials.is_empty()
    }
}

impl Encoder {
    pub(crate) fn new(manifest: &Manifest) -> Self {
        let cell = |values: &Vec<String>| {
            let mut bytes = Vec::new();
            values.iter().for_each(|value| push_csv_text(&mut bytes, value));
            bytes
        };
        Self {
            cells: manifest.cells.iter().map(cell).collect(),
            trials: manifest.trials,
            metrics: manifest.metrics.len(),
            episode_metrics: manifest.episode_metrics.len(),
            settled: manifest.standard_index(&SETTLED),
            has_invariants: !manifest.invariants.is_empty(),
        }
    }

    /// A batch of these rows.
    pub fn encode(&self, rows: &[Row]) -> Batch {
        let mut batch = Batch::default();
        rows.iter().for_each(|row| self.push(&mut batch, row));
        batch
    }

    /// Adds one row to a batch, so that a worker can reuse the row's buffers.
    ///
    /// # Panics
    /// If the row does not have the manifest's columns.
    pub fn push(&self, batch: &mut Batch, row: &Row) {
        let [episodes, outages, misses, trials] = &mut batch.tables;
        assert_eq!(row.values.len(), self.metrics, "a row has a value for each metric");
        self.start_line(trials, row.trial);
        for (index, value) in row.values.iter().enumerate() {
            push_number(trials, *value);
            if Some(index) == self.settled {
                trials.push(b',');
                trials.extend(row.outcome.name().as_bytes());
            }
        }
        if self.has_invariants {
            push_csv_text(trials, row.invariant.as_deref().unwrap_or_default());
        }
        trials.push(b'\n');
        for (index, episode) in row.episodes.iter().enumerate() {
            assert_eq!(episode.values.len(), self.episode_metrics, "an episode has a value for each metric");
            self.start_line(episodes, row.trial);
            push_number(episodes, index as f64);
            push_csv_text(episodes, &episode.fault);
            push_csv_text(episodes, &episode.victims);
            episode.values.iter().for_each(|value| push_number(episodes, *value));
            episodes.push(b'\n');
        }
        for (from, to) in &row.outages {
            outages.extend(itoa::Buffer::new().format(row.trial).as_bytes());
            push_number(outages, *from);
            push_number(outages, *to);
            outages.push(b'\n');
        }
        for miss in &row.misses {
            misses.extend(itoa::Buffer::new().format(row.trial).as_bytes());
            push_csv_text(misses, &miss.fault);
            push_csv_text(misses, miss.cause.name());
            push_number(misses, miss.optional.into());
            push_number(misses, miss.strikes as f64);
            misses.push(b'\n');
        }
        batch.trials.push(row.trial);
    }

    fn start_line(&self, line: &mut Vec<u8>, trial: u64) {
        line.extend(itoa::Buffer::new().format(trial).as_bytes());
        push_number(line, (trial % self.trials) as f64);
        line.extend(&self.cells[(trial / self.trials) as usize]);
    }
}

impl Table {
    pub(crate) fn header(self, manifest: &Manifest) -> Vec<u8> {
        let mut line = Vec::new();
        self.columns(manifest).iter().for_each(|column| push_csv_text(&mut line, column));
        line.push(b'\n');
        line.split_off(1)
    }
}

/// A comma, then the shortest digits that read back as the same number.
#[inline]
fn push_number(line: &mut Vec<u8>, value: f64) {
    line.push(b',');
    match value as i64 {
        _ if !value.is_finite() => {}
        whole if whole as f64 != value => line.extend(zmij::Buffer::new().format_finite(value).as_bytes()),
        // Most values are empty or a single digit.
        digit @ 0..=9 => line.push(b'0' + digit as u8),
        whole => line.extend(itoa::Buffer::new().format(whole).as_bytes()),
    }
}

/// A comma, then the text on one line. Semicolons are quoted too, since some spreadsheets split at them.
pub fn push_csv_text(line: &mut Vec<u8>, text: &str) {
    let quote = text.contains([',', '"', ';']).then_some(b'"');
    line.push(b',');
    line.extend(quote);
    line.extend(needs_apostrophe(text).then_some(b'\''));
    for byte in text.bytes() {
        match byte {
            b'"' => line.extend(b"\"\""),
            _ if byte.is_ascii_control() => line.push(b' '),
            _ => line.push(byte),
        }
    }
    line.extend(quote);
}
