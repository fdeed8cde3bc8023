//! What the tables held after some number of trials, and whether they still do.
//!
//! A table that has lost rows still looks sound, since a trial may have no episode or outage. So each table's length
//! and CRC-32 are recorded. Both are of the bytes as written, whatever a checkout or an editor does to line endings.

use std::{
    fmt,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
    path::Path,
    str::FromStr,
};

use serde::{Deserialize, Serialize};

use super::Table;
use crate::{Error, Manifest};

/// A finished result keeps about this many checkpoints, evenly spaced.
const MILESTONES: u64 = 8;

/// The first bytes of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Prefix {
    pub length: u64,
    crc: u32,
}

impl Prefix {
    pub fn extend(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc);
        hasher.update(bytes);
        *self = Self { length: self.length + bytes.len() as u64, crc: hasher.finalize() };
    }
}

/// Written as `TRIALS FILE:LENGTH:CRC ...`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Checkpoint {
    pub trials: u64,
    /// By [`Table`]. Empty for one that the result does not have.
    pub tables: [Prefix; Table::ALL.len()],
}

/// The first count of trials after `trials` whose checkpoint a finished result keeps.
pub(crate) fn next_milestone(trials: u64, total: u64) -> u64 {
    (trials + 1).next_multiple_of(total.div_ceil(MILESTONES).max(1)).min(total)
}

/// The last of `checkpoints` that every table in `dir` still matches, after the milestones that come before it.
pub(crate) fn matching_checkpoints(
    dir: &Path,
    manifest: &Manifest,
    checkpoints: impl IntoIterator<Item = Checkpoint>,
) -> Result<Vec<Checkpoint>, Error> {
    let mut tables = Vec::new();
    for table in Table::of(manifest) {
        let path = dir.join(table.file());
        match ChecksumReader::open(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            opened => tables.push((table, opened.map_err(|cause| Error::reading(&path, cause))?)),
        }
    }
    let (mut good, total) = (Vec::<Checkpoint>::new(), manifest.trial_count());
    for checkpoint in
        checkpoints.into_iter().take_while(|checkpoint| (1..=total).contains(&checkpoint.trials))
    {
        for (table, reader) in &mut tables {
            let reached = reader.reaches(checkpoint.tables[*table as usize]);
            if !reached.map_err(|cause| Error::reading(&dir.join(table.file()), cause))? {
                return Ok(good);
            }
        }
        good.pop_if(|last| !last.is_milestone(total));
        good.push(checkpoint);
    }
    Ok(good)
}

impl Checkpoint {
    pub fn is_milestone(&self, total: u64) -> bool {
        next_milestone(self.trials.saturating_sub(1), total) == self.trials
    }

    /// Refuses a table in `dir` that holds anything else, or more.
    pub fn verify(&self, dir: &Path, manifest: &Manifest) -> Result<(), Error> {
        for table in Table::of(manifest) {
            let (path, written) = (dir.join(table.file()), self.tables[table as usize]);
            let is_intact = || {
                let mut reader = ChecksumReader::open(&path)?;
                io::Result::Ok(reader.reaches(written)? && !reader.has_more_lines()?)
            };
            if !is_intact().map_err(|cause| Error::reading(&path, cause))? {
                return Err(Error::about(&path, "is damaged: it was cut, edited or saved again by another program")
                    .hint("restore the file, or give its folder to `faultgap run --resume`, which simulates what is lost"));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.trials)?;
        let mut present = Table::ALL.iter().zip(self.tables).filter(|(_, prefix)| prefix.length > 0);
        present
            .try_for_each(|(table, Prefix { length, crc })| write!(f, " {}:{length}:{crc:08x}", table.file()))
    }
}

impl FromStr for Checkpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let mut words = text.split_whitespace();
            let mut checkpoint = Self { trials: words.next()?.parse().ok()?, ..Self::default() };
            for word in words {
                let (file, prefix) = word.split_once(':')?;
                let (length, crc) = prefix.split_once(':')?;
                let table = Table::ALL.into_iter().find(|table| table.file() == file)?;
                checkpoint.tables[table as usize] =
                    Prefix { length: length.parse().ok()?, crc: u32::from_str_radix(crc, 16).ok()? };
            }
            Some(checkpoint)
        };
        parse().ok_or_else(|| format!("`{text}` is not a checkpoint"))
    }
}

impl From<Checkpoint> for String {
    fn from(checkpoint: Checkpoint) -> Self {
        checkpoint.to_string()
    }
}

impl TryFrom<String> for Checkpoint {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// A table's bytes as faultgap wrote them: with no byte-order mark or carriage return, and with its last line ended.
pub(crate) struct AsWritten {
    file: File,
    is_within_line: bool,
}

impl AsWritten {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (mut file, mut start) = (File::open(path)?, [0; 3]);
        if file.read_exact(&mut start).is_err() || start != *"\u{feff}".as_bytes() {
            file.rewind()?;
        }
        Ok(Self { file, is_within_line: false })
    }
}

impl Read for AsWritten {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let mut length = self.file.read(buffer)?;
            if length == 0 {
                let ending = if std::mem::take(&mut self.is_within_line) { "\n" } else { "" };
                return ending.as_bytes().read(buffer);
            }
            if buffer[..length].contains(&b'\r') {
                let kept: Vec<u8> = buffer[..length].iter().copied().filter(|byte| *byte != b'\r').collect();
                length = kept.as_slice().read(buffer)?;
            }
            if let Some(last) = buffer[..length].last() {
                self.is_within_line = *last != b'\n';
                return Ok(length);
            }
        }
    }
}

/// Reads a table from its start, and keeps the checksum of what it has read.
struct ChecksumReader {
    reader: BufReader<AsWritten>,
    so_far: Prefix,
}

impl ChecksumReader {
    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            reader: BufReader::with_capacity(1 << 16, AsWritten::open(path)?),
            so_far: Prefix::default(),
        })
    }

    /// Reads on to the end of `prefix`, and says whether the table begins with it.
    fn reaches(&mut self, prefix: Prefix) -> io::Result<bool> {
        while self.so_far.length < prefix.length {
            let bytes = self.reader.fill_buf()?;
            let length = (bytes.len() as u64).min(prefix.length - self.so_far.length) as usize;
            if length == 0 {
                break;
            }
            self.so_far.extend(&bytes[..length]);
            self.reader.consume(length);
        }
        Ok(self.so_far == prefix)
    }

    fn has_more_lines(self) -> io::Result<bool> {
        Ok(self.reader.bytes().find(|byte| !matches!(byte, Ok(b'\n'))).transpose()?.is_some())
    }
}
