//! The ways to read an edge list, one for each separator, and the choice of the one that fits.

use faultgap_settings::{inline, write};
use foldhash::HashSet;

use super::{
    ambiguity,
    cells::{CellKind, Cells, kind, whole, whole_number},
    header,
    header::Header,
    rows::{Row, Rows, SPREADSHEET_ERRORS},
};
use crate::{
    FileSpec, Separator,
    file::{
        error::{Parsed, refuse, refuse_with_hint, setting},
        wording::excerpt,
    },
};

/// How many rows decide between dialects. Every later row must still fit the one that is chosen.
pub(super) const SAMPLE_ROWS: usize = 1000;

const SIGNS: [char; 3] = [',', ';', '|'];

const SHAPE: &str = "an edge list has two node ids in each row, with the same separator throughout";

pub(super) struct Dialect<'a> {
    pub separator: Separator,
    pub header: Option<Header<'a>>,
    /// The columns of the two ends.
    pub ends: [usize; 2],
    /// The rows below the header.
    pub body: Rows<'a>,
    /// The first of the edges' rows.
    pub sample: Vec<(Row<'a>, Cells<'a>)>,
    /// Whether the user has named the separator, so that ids may look odd.
    separator_is_given: bool,
}

impl<'a> Dialect<'a> {
    /// The only dialect that fits. If none does, the likeliest, whose [`Self::check_sample`] says what is wrong.
    pub fn choose(rows: Rows<'a>, spec: &FileSpec) -> Parsed<Self> {
        let numbers = spec.ends.as_ref().and_then(|[from, to]| whole_number(from).zip(whole_number(to)));
        let columns = match numbers {
            _ if spec.ends.as_ref().is_some_and(|[from, to]| from == to) => {
                return refuse(0, "`ends` names one column twice");
            }
            Some((0, _) | (_, 0)) => return refuse(0, "the columns in `ends` count from 1"),
            _ => numbers.map(|(from, to)| [from as usize - 1, to as usize - 1]),
        };
        let separators = rows.separators(spec.separator);
        let mut dialects: Vec<Self> =
            separators.map(|separator| Self::new(rows, separator, spec, columns)).collect();
        let named = prefer(&mut dialects, Self::names_ends);
        if let Some([from, to]) = spec.ends.as_ref().filter(|_| columns.is_none() && !named) {
            return refuse(0, format!("no header has the columns `{from}` and `{to}`"));
        }
        if prefer(&mut dialects, |dialect| dialect.check_sample().is_ok()) {
            dialects.dedup_by(|later, earlier| later.sampled_ends().eq(earlier.sampled_ends()));
            // Blanks would swallow the empty heading above row numbers.
            prefer(&mut dialects, |dialect| {
                dialect.header.as_ref().is_some_and(|header| header.headings[0].is_empty())
            });
            // A wrong separator cuts ids up, so that the pieces in the two columns have nothing in common.
            prefer(&mut dialects, |dialect| dialect.overlap(dialect.ends) > 0.0);
            prefer(&mut dialects, |dialect| dialect.separator == Separator::Tab);
            prefer(&mut dialects, |dialect| {
                dialect.separator != Separator::Space && spec.path.to_lowercase().ends_with(".csv")
            });
            if let [first, second, ..] = &dialects[..] {
                return first.refuse_beside(second);
            }
        }

        let fitting_rows = |dialect: &Self| {
            dialect.sample.iter().filter(|(row, cells)| dialect.check(*row, cells).is_ok()).count()
        };
        Ok(dialects.into_iter().rev().max_by_key(fitting_rows).expect("there is always a separator"))
    }

    fn new(rows: Rows<'a>, separator: Separator, spec: &FileSpec, columns: Option<[usize; 2]>) -> Self {
        let header = header::find(rows, separator, spec, columns).filter(|_| spec.header != Some(false));
        let body = header.as_ref().map_or(rows, |header| rows.below(header.row)).uncommented();
        let ends = header.as_ref().map_or(columns.unwrap_or([0, 1]), |header| header.ends);
        let separator_is_given = spec.separator.is_some();
        let mut dialect = Self { separator, header, ends, body, sample: Vec::new(), separator_is_given };
        dialect.sample = dialect.edges().take(SAMPLE_ROWS).map(|row| (row, row.cells(separator))).collect();
        if dialect.has_row_names()
            && let Some(header) = &mut dialect.header
        {
            header.headings.insert(0, "".into());
            header.ends = columns.unwrap_or(ends.map(|end| end + 1));
            dialect.ends = header.ends;
        }
        dialect
    }

    /// The header and its units come again in files that were joined.
    pub fn edges(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        let repeated =
            self.header.as_ref().map(|header| (header.row.text, header.units.unwrap_or(header.row).text));
        self.body
            .filter(move |row| repeated.is_none_or(|(header, units)| row.text != header && row.text != units))
    }

    /// R's `write.table` starts each row with its name, and gives that column no heading at all.
    fn has_row_names(&self) -> bool {
        let Some(header) = &self.header else { return false };
        let is_quoted_number = |(row, cells): &(Row, Cells)| {
            row.text.starts_with('"') && cells.first().is_some_and(|cell| kind(cell) == CellKind::Whole)
        };
        !self.sample.is_empty()
            && self.sample.iter().all(|(_, cells)| cells.len() == header.headings.len() + 1)
            && (ambiguity::has_row_numbers(self)
                || (self.sample.iter().all(is_quoted_number) && self.is_unique(0)))
    }

    pub fn names_ends(&self) -> bool {
        self.header.as_ref().is_some_and(|header| header.names_ends)
    }

    /// Whether a row has two ends, and no more cells than the header.
    #[inline]
    pub fn check(&self, row: Row, cells: &Cells) -> Parsed<()> {
        if self.ends.iter().any(|&end| cells.get(end).is_none_or(|id| id.is_empty())) {
            return self.refuse_without_ends(row, cells);
        }
        self.header
            .as_ref()
            .map_or(Ok(()), |header| header::check_width(row, cells.len(), header.headings.len()))
    }

    /// Beyond [`Self::check`], no id may look as if a separator were left in it.
    pub fn check_sample(&self) -> Parsed<()> {
        let is_odd = |id: &str| {
            let is_several_numbers = id.contains(' ') && id.split_whitespace().all(starts_and_ends_in_digits);
            id.starts_with(SIGNS)
                || id.ends_with(SIGNS)
                || (id.ends_with(':') && !id.ends_with("::"))
                || id.contains(" {")
                || SPREADSHEET_ERRORS.contains(&id)
                || is_several_numbers
        };
        for (row, cells) in &self.sample {
            if self.check(*row, cells).is_err() {
                row.split(self.separator, &mut Vec::new())?;
                return self.check(*row, cells);
            }
            if let Some(id) =
                self.ends.iter().map(|&end| &cells[end]).find(|id| !self.separator_is_given && is_odd(id))
            {
                return refuse_with_hint(
                    row.at,
                    format!("`{}` does not look like an id", excerpt(id)),
                    SHAPE,
                );
            }
        }
        Ok(())
    }

    #[cold]
    fn refuse_without_ends(&self, row: Row, cells: &Cells) -> Parsed<()> {
        let is_first =
            self.header.is_none() && self.sample.first().is_some_and(|(first, _)| first.at == row.at);
        let may_be_title = !row.text.contains(SIGNS)
            && (cells.len() == 1 && !row.text.trim().contains(' ')
                || row.text.starts_with(char::is_uppercase));
        let hint = match is_first
            && may_be_title
            && self.sample.get(1).is_some_and(|(_, next)| next.len() > 1)
        {
            true => format!("if it is a title or a count, set {}", setting("skip", self.body.line_of(row))),
            false => SHAPE.to_owned(),
        };
        refuse_with_hint(row.at, format!("`{}` does not have two ends", excerpt(row.text.trim())), hint)
    }

    fn refuse_beside<T>(&self, other: &Self) -> Parsed<T> {
        let differing = self
            .sampled_ends()
            .zip(other.sampled_ends())
            .zip(&self.sample)
            .find(|((ours, theirs), _)| ours != theirs);
        let ((ours, theirs), at) = differing.map_or(Default::default(), |(ends, (row, _))| (ends, row.at));
        let [ours, theirs] =
            [ours, theirs].map(|[from, to]| format!("`{}` and `{}`", excerpt(from), excerpt(to)));
        refuse_with_hint(
            at,
            format!("two separators fit, so this row may join {ours}, or {theirs}"),
            format!(
                "set {} for the first, or {} for the second",
                self.separator_setting(),
                other.separator_setting()
            ),
        )
    }

    fn separator_setting(&self) -> String {
        setting("separator", inline(&write(&self.separator)))
    }

    pub fn sampled_ends(&self) -> impl Iterator<Item = [&str; 2]> {
        self.column(self.ends[0]).zip(self.column(self.ends[1])).map(|(from, to)| [from, to])
    }

    /// A column of the sample. Short rows give blanks.
    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.sample.iter().map(move |(_, cells)| cells.get(column).map_or("", |cell| &**cell))
    }

    pub fn has(&self, column: usize, wanted: CellKind) -> bool {
        self.column(column).any(|cell| kind(cell) == wanted)
    }

    pub fn is_unique(&self, column: usize) -> bool {
        self.column(column).collect::<HashSet<_>>().len() == self.sample.len()
    }

    /// The share of the ids in two columns that are in both.
    pub fn overlap(&self, columns: [usize; 2]) -> f64 {
        let [from, to] =
            columns.map(|column| self.column(column).map(|id| whole(id.into())).collect::<HashSet<_>>());
        from.intersection(&to).count() as f64 / from.union(&to).count().max(1) as f64
    }
}

fn starts_and_ends_in_digits(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) && word.ends_with(|c: char| c.is_ascii_digit())
}

/// Keeps the dialects that pass `test`, if any does.
fn prefer<'a>(dialects: &mut Vec<Dialect<'a>>, test: impl Fn(&Dialect<'a>) -> bool) -> bool {
    let any = dialects.iter().any(&test);
    dialects.retain(|dialect| !any || test(dialect));
    any
}
