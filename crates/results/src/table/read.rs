use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use csv::ByteRecord;
use faultgap_metrics::SETTLED;

use super::Table;
use crate::{Episode, Error, Manifest, Miss, MissCause, Outcome, Row};

/// Where the first line of `trial`, or of a later one, starts.
fn offset_of(path: &Path, trial: u64) -> io::Result<u64> {
    let mut file = BufReader::with_capacity(1024, File::open(path)?);
    let mut line = Vec::new();
    let (mut low, mut high) = (0, file.get_ref().metadata()?.len());
    let mut line_after = |position: u64| -> io::Result<(u64, Option<u64>)> {
        file.seek(SeekFrom::Start(position))?;
        let start = position + file.skip_until(b'\n')? as u64;
        line.clear();
        file.read_until(b'\n', &mut line)?;
        Ok((start, trial_of(&line).filter(|_| !line.trim_ascii().is_empty())))
    };
    while low < high {
        let middle = low + (high - low) / 2;
        match line_after(middle)? {
            (_, Some(id)) if id < trial => low = middle + 1,
            _ => high = middle,
        }
    }
    Ok(line_after(low)?.0)
}

pub(super) fn trial_of(line: &[u8]) -> Option<u64> {
    line.split(|byte| *byte == b',').next().and_then(parse_number).map(|id| id as u64)
}

/// NaN for an empty field.
#[inline]
fn parse_number(field: &[u8]) -> Option<f64> {
    match *field {
        [] => Some(f64::NAN),
        [digit @ b'0'..=b'9'] => Some((digit - b'0').into()),
        _ => fast_float2::parse(field).ok().filter(|number: &f64| number.is_finite()),
    }
}

/// Reads a file without keeping it open, so that a merge of a thousand shards needs one descriptor.
struct Reopening {
    path: PathBuf,
    offset: u64,
}

impl Read for Reopening {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        let length = file.read(buffer)?;
        self.offset += length as u64;
        Ok(length)
    }
}

/// One table, read a record at a time.
struct Records {
    reader: csv::Reader<Reopening>,
    record: ByteRecord,
    columns: usize,
    /// The current record has been read but not used.
    held: bool,
}

impl Records {
    fn open(dir: &Path, manifest: &Manifest, table: Table, first_trial: u64) -> Result<Self, Error> {
        let path = dir.join(table.file());
        let offset = match first_trial {
            0 => 0,
            _ => offset_of(&path, first_trial).map_err(|cause| Error::reading(&path, cause))?,
        };
        let mut format = csv::ReaderBuilder::new();
        format.has_headers(false).flexible(true).buffer_capacity(1 << 15);
        let reader = format.from_reader(Reopening { path, offset });
        let columns = table.columns(manifest);
        let mut records = Self { reader, record: ByteRecord::new(), columns: columns.len(), held: false };
        if first_trial == 0 {
            let header = table.header(manifest);
            let expected = format.from_reader(header.as_slice()).into_byte_records().flatten().next();
            if !matches!(records.advance(), Ok(true)) || Some(&records.record) != expected.as_ref() {
                let path = &records.reader.get_ref().path;
                path.metadata().map_err(|cause| Error::reading(path, cause))?;
                return Err(records.damaged("its columns are not those of the manifest"));
            }
        }
        Ok(records)
    }

    fn advance(&mut self) -> Result<bool, Error> {
        match self.reader.read_byte_record(&mut self.record) {
            Ok(true) if self.record.len() != self.columns => {
                Err(self.damaged(&format!("it has {} columns, not {}", self.record.len(), self.columns)))
            }
            Ok(more) => Ok(more),
            Err(cause) => Err(Error::reading(&self.reader.get_ref().path, cause)),
        }
    }

    /// Moves to the next record if it belongs to `trial`.
    fn advance_within(&mut self, trial: u64) -> Result<bool, Error> {
        if !self.held && !self.advance()? {
            return Ok(false);
        }
        let id = self.number(0)?;
        if id < trial as f64 || id.is_nan() {
            return Err(self.damaged("its trials are out of order"));
        }
        self.held = id > trial as f64;
        Ok(!self.held)
    }

    #[inline]
    fn number(&self, column: usize) -> Result<f64, Error> {
        parse_number(&self.record[column])
            .ok_or_else(|| self.damaged(&format!("`{}` is not a number", self.text(column))))
    }

    fn text(&self, column: usize) -> String {
        let field = &self.record[column];
        String::from_utf8_lossy(field.strip_prefix(b"'").unwrap_or(field)).into_owned()
    }

    /// The choice whose name is in `column`.
    fn one_of<T: Copy, const N: usize>(
        &self,
        column: usize,
        choices: [T; N],
        name: impl Fn(T) -> &'static str,
        what: &str,
    ) -> Result<T, Error> {
        let found = choices.into_iter().find(|choice| name(*choice).as_bytes() == &self.record[column]);
        found.ok_or_else(|| self.damaged(&format!("its {what} is unknown")))
    }

    #[cold]
    fn damaged(&self, why: &str) -> Error {
        let place = match self.record.get(0).and_then(parse_number) {
            Some(trial) => format!(" at trial {trial}"),
            None => String::new(),
        };
        Error::about(&self.reader.get_ref().path, format!("is damaged{place}: {why}"))
            .hint("restore the file as faultgap wrote it, or run the campaign again")
    }
}

/// Whole rows, put together from all the tables.
pub(crate) struct Rows {
    trials: Records,
    episodes: Option<Records>,
    outages: Option<Records>,
    misses: Option<Records>,
    first_metric: usize,
    settled: usize,
    metrics: usize,
    /// The places of the values that are read. The others are left empty.
    wanted: Vec<usize>,
}

impl Rows {
    pub fn open(dir: &Path, manifest: &Manifest, first_trial: u64) -> Result<Self, Error> {
        Self::of_tables(dir, manifest, first_trial, &Table::ALL, (0..manifest.metrics.len()).collect())
    }

    /// Reads only some `tables`, and of `trials.csv` only the values that are `wanted`.
    pub fn of_tables(
        dir: &Path,
        manifest: &Manifest,
        first_trial: u64,
        tables: &[Table],
        mut wanted: Vec<usize>,
    ) -> Result<Self, Error> {
        let open = |table: Table| Records::open(dir, manifest, table, first_trial);
        let optional = |table: Table| {
            (tables.contains(&table) && table.is_in(manifest)).then(|| open(table)).transpose()
        };
        let settled = manifest.standard_index(&SETTLED).expect("a sound manifest has this column");
        wanted.extend((!wanted.contains(&settled)).then_some(settled));
        Ok(Self {
            trials: open(Table::Trials)?,
            episodes: optional(Table::Episodes)?,
            outages: optional(Table::Outages)?,
            misses: optional(Table::Misses)?,
            first_metric: 2 + manifest.axes.len(),
            settled,
            metrics: manifest.metrics.len(),
            wanted,
        })
    }

    /// Reads the next row, which must be that of `trial`, and says whether it is censored.
    pub fn read(&mut self, trial: u64, row: &mut Row) -> Result<bool, Error> {
        let trials = &mut self.trials;
        if !trials.advance()? || trials.number(0)? != trial as f64 {
            return Err(trials.damaged(&format!("the row of trial {trial} is missing")));
        }
        row.trial = trial;
        row.outcome =
            trials.one_of(self.first_metric + self.settled + 1, Outcome::ALL, Outcome::name, "outcome")?;
        row.invariant = (row.outcome == Outcome::Violated).then(|| trials.text(trials.columns - 1));
        row.values.resize(self.metrics, f64::NAN);
        for &metric in &self.wanted {
            row.values[metric] =
                trials.number(self.first_metric + metric + usize::from(metric > self.settled))?;
        }
        let fault = self.first_metric + 1;
        read_all(&mut self.episodes, trial, &mut row.episodes, |line| {
            let values = (fault + 2..line.columns).map(|column| line.number(column));
            Ok(Episode {
                fault: line.text(fault),
                victims: line.text(fault + 1),
                values: values.collect::<Result<_, _>>()?,
            })
        })?;
        read_all(&mut self.outages, trial, &mut row.outages, |line| Ok((line.number(1)?, line.number(2)?)))?;
        read_all(&mut self.misses, trial, &mut row.misses, |line| {
            Ok(Miss {
                fault: line.text(1),
                cause: line.one_of(2, MissCause::ALL, MissCause::name, "cause")?,
                optional: line.number(3)? == 1.0,
                strikes: line.number(4)? as u64,
            })
        })?;
        Ok(row.is_censored(self.settled))
    }

    /// The next row alone, which must be that of `trial`.
    pub fn into_row(mut self, trial: u64) -> Result<Row, Error> {
        let mut row = Row::default();
        self.read(trial, &mut row).map(|_| row)
    }

    pub fn expect_end(&mut self) -> Result<(), Error> {
        match self.trials.advance()? {
            true => Err(self.trials.damaged("it has more rows than the manifest")),
            false => Ok(()),
        }
    }
}

/// Replaces `items` with those of `trial`.
fn read_all<T>(
    table: &mut Option<Records>,
    trial: u64,
    items: &mut Vec<T>,
    parse: impl Fn(&Records) -> Result<T, Error>,
) -> Result<(), Error> {
    items.clear();
    if let Some(table) = table {
        while table.advance_within(trial)? {
            items.push(parse(table)?);
        }
    }
    Ok(())
}
