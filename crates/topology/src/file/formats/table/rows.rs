//! The lines of a table, and their cells.

use std::borrow::Cow;

use super::cells::{Cells, length_before};
use crate::{
    Separator,
    file::error::{Parsed, line_at, refuse},
};

/// How many rows may stand above a header.
pub(super) const TITLE_ROWS: usize = 8;
/// Where two give the same ends, the earlier is the one that keeps blank cells in their columns.
pub(super) const SEPARATORS: [Separator; 5] =
    [Separator::Tab, Separator::Semicolon, Separator::Comma, Separator::Pipe, Separator::Space];

/// They start like a comment, and are none.
pub(super) const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!"];

/// A line that is not blank.
#[derive(Clone, Copy)]
pub(in crate::file) struct Row<'a> {
    pub at: usize,
    pub text: &'a str,
}

/// The rows of a file, from some place in it.
#[derive(Clone, Copy)]
pub(in crate::file) struct Rows<'a> {
    pub text: &'a str,
    next: usize,
    with_comments: bool,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, next: 0, with_comments: true }
    }

    pub fn skip_lines(mut self, lines: u32) -> Self {
        (0..lines).map_while(|_| self.line()).for_each(drop);
        self
    }

    pub fn uncommented(self) -> Self {
        Self { with_comments: false, ..self }
    }

    pub fn from(self, row: Row) -> Self {
        Self { next: row.at, ..self }
    }

    pub fn below(self, row: Row) -> Self {
        Self { next: row.at + row.text.len(), ..self }
    }

    /// The `given` separator, or those worth a try. Without tabs, reading by tabs would be reading by blanks.
    pub fn separators(self, given: Option<Separator>) -> impl Iterator<Item = Separator> + Clone + use<> {
        let has_tabs = self.uncommented().take(TITLE_ROWS + 2).any(|row| row.text.trim().contains('\t'));
        SEPARATORS.into_iter().filter(move |&separator| {
            given.map_or(has_tabs || separator != Separator::Tab, |given| given == separator)
        })
    }

    pub fn line_of(self, row: Row) -> usize {
        line_at(self.text, row.at)
    }

    #[inline]
    fn line(&mut self) -> Option<Row<'a>> {
        let (at, rest) = (self.next, self.text.get(self.next..)?);
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        self.next += length + if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        Some(Row { at, text: &rest[..length] })
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Row<'a>;

    #[inline]
    fn next(&mut self) -> Option<Row<'a>> {
        loop {
            let row = self.line()?;
            // Spreadsheets save an empty row as its separators, and Markdown rules off a header with dashes.
            let is_filler = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '|' | '-' | ':');
            let is_blank = row.text.chars().all(is_filler);
            if !is_blank && (self.with_comments || row.comment().is_none()) {
                return Some(row);
            }
        }
    }
}

impl<'a> Row<'a> {
    /// What the row says, if it is a comment. Spreadsheets write `sep=;` above a table.
    #[inline]
    pub fn comment(self) -> Option<Self> {
        let text = self.text.trim_start();
        let is_comment =
            matches!(text.as_bytes(), [b'#' | b'%', ..] | [b'/', b'/', ..] | [b's', b'e', b'p', b'=', _]);
        (is_comment && !SPREADSHEET_ERRORS.iter().any(|error| text.starts_with(error)))
            .then(|| Self { text: text.trim_start_matches(['#', '%', '/', ' ']), ..self })
    }

    pub fn first_word(self) -> &'a str {
        self.text.split_whitespace().next().unwrap_or_default()
    }

    /// Splits only the start of the row, which may be very long.
    pub fn first_cell(self, separator: Separator) -> Cow<'a, str> {
        let start = Self { text: &self.text[..self.text.floor_char_boundary(256)], ..self };
        let cells = Some(start.cells(separator)).filter(|cells| cells.len() > 1);
        cells.unwrap_or_else(|| self.cells(separator)).into_iter().next().unwrap_or_default()
    }

    /// A malformed row gives the cells before the error, which [`Self::split`] reports.
    pub(super) fn cells(self, separator: Separator) -> Cells<'a> {
        let mut cells = Vec::new();
        self.split(separator, &mut cells).ok();
        cells
    }

    /// Fills `cells`, and gives what is between the braces if the row ends in `{'name': value}`.
    pub(super) fn split(self, separator: Separator, cells: &mut Cells<'a>) -> Parsed<Option<&'a str>> {
        let sign = match separator {
            // An editor may have turned the tabs of one row into spaces.
            Separator::Tab => self.text.trim().contains('\t').then_some(b'\t'),
            Separator::Semicolon => Some(b';'),
            Separator::Comma => Some(b','),
            Separator::Pipe => Some(b'|'),
            Separator::Space => None,
        };
        let is_stop = |c: char| sign.map_or(c.is_whitespace(), |sign| c == char::from(sign));
        let is_padding = |c: char| c.is_whitespace() && sign.is_none_or(|sign| c != char::from(sign));
        cells.clear();
        let text = self.text.strip_prefix('|').filter(|_| separator == Separator::Pipe).unwrap_or(self.text);
        let (mut rest, mut attributes) = (text.trim_start_matches(is_padding), None);
        while let Some(&first) = rest.as_bytes().first() {
            match first {
                b'#' if cells.len() >= 2 && (sign.is_none() || rest.starts_with("# ")) => break,
                b'{' if cells.len() >= 2
                    || (cells.len() == 1 && (rest == "{}" || rest.starts_with("{'"))) =>
                {
                    attributes = Some(rest[1..].rsplit_once('}').map_or(&rest[1..], |(inside, _)| inside));
                    break;
                }
                b'"' => {
                    let (cell, after) = self.quoted(&rest[1..])?;
                    cells.push(cell);
                    rest = after.trim_start_matches(is_padding);
                    if sign.is_some() && rest.starts_with(|c| !is_stop(c) && c != '#') {
                        return refuse(self.at, "there is text after a closing quotation mark");
                    }
                }
                _ => {
                    let length = match (first, sign) {
                        // A tuple is one id.
                        (b'(', _) => Some(length_before(rest, is_stop)),
                        (_, Some(sign)) => rest.bytes().position(|byte| byte == sign),
                        (_, None) => {
                            // Most ids are plain ASCII, which need not be decoded.
                            let plain = rest.bytes().take_while(u8::is_ascii_graphic).count();
                            rest[plain..].find(char::is_whitespace).map(|more| plain + more)
                        }
                    };
                    let cell;
                    (cell, rest) = rest.split_at(length.unwrap_or(rest.len()));
                    match sign {
                        // As in `a -- b`.
                        None if cells.len() == 1
                            && matches!(cell, "-" | "--" | "->" | "<->")
                            && cells[0] != cell => {}
                        None => cells.push(cell.into()),
                        Some(_) if rest.is_empty() => cells.push(without_comment(cell).trim_end().into()),
                        Some(_) => cells.push(cell.trim_end().into()),
                    }
                }
            }
            rest = rest.strip_prefix(is_stop).unwrap_or(rest).trim_start_matches(is_padding);
        }
        while cells.last().is_some_and(|cell| cell.is_empty()) {
            cells.pop();
        }
        Ok(attributes)
    }

    /// A cell in which `""` stands for `"`, and what follows its closing mark.
    fn quoted(self, text: &'a str) -> Parsed<(Cow<'a, str>, &'a str)> {
        let mut end = 0;
        while let Some(length) = text[end..].find('"') {
            end += length + 1;
            if !text[end..].starts_with('"') {
                let cell = text[..end - 1].trim();
                let cell = if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() };
                return Ok((cell, &text[end..]));
            }
            end += 1;
        }
        refuse(self.at, "this quotation is not closed on its line")
    }
}

/// `Router #2` is a name, but in `b # the uplink` a comment starts.
fn without_comment(cell: &str) -> &str {
    match cell.bytes().any(|byte| byte == b'#') {
        true => cell.split_once(" # ").map_or(cell, |(before, _)| before),
        false => cell,
    }
}
