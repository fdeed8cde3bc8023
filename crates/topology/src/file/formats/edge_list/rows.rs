//! The lines of an edge list, and their cells.

use std::borrow::Cow;

use faultgap_settings::parse_number;

use crate::file::formats::{Parsed, flaw};

/// A line that is not blank.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub at: usize,
    pub text: &'a str,
}

pub(super) fn rows(text: &str) -> impl Iterator<Item = Row<'_>> + Clone {
    let mut next = 0;
    let lines = std::iter::from_fn(move || {
        let (at, rest) = (next, text.get(next..)?);
        let length = rest.bytes().position(|byte| byte == b'\n' || byte == b'\r').unwrap_or(rest.len());
        next += length + 1;
        Some(Row { at, text: &rest[..length] })
    });
    // Spreadsheets save an empty row as its separators.
    lines.filter(|row| row.text.chars().any(|c| !c.is_whitespace() && !matches!(c, ',' | ';')))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Separator {
    Blanks,
    Sign(char),
}

impl<'a> Row<'a> {
    /// What the row says, if it is a comment. Spreadsheets write `sep=;` above a table.
    pub fn comment(self) -> Option<Self> {
        let text = self.text.trim_start();
        let is_comment =
            matches!(text.as_bytes(), [b'#' | b'%', ..] | [b'/', b'/', ..] | [b's', b'e', b'p', b'=', _]);
        is_comment.then(|| Self { text: text.trim_start_matches(['#', '%', '/', ' ']), ..self })
    }

    /// The separator that this row seems to use.
    pub fn separator(self) -> Separator {
        let before_attributes = self.text.split(" {").next().unwrap_or_default();
        let before_comment = before_attributes.split(" #").next().unwrap_or_default();
        let unquoted = before_comment.split('"').step_by(2).collect::<Vec<_>>().join("q");
        let text = unquoted.trim();
        let mut words = text.split_whitespace();
        let numbers_lead =
            [words.next(), words.next()].iter().all(|word| word.and_then(parse_number).is_some());
        let sign = [';', ','].into_iter().find(|&sign| text.contains(sign));
        match (text.split_once('\t'), sign) {
            (Some((first, _)), Some(sign)) if first.trim_end().ends_with(sign) => Separator::Sign(sign),
            // Tabs that only line the columns up.
            (Some((first, rest)), _) if rest.starts_with('\t') || (numbers_lead && first.contains(' ')) => {
                Separator::Blanks
            }
            (Some(_), _) => Separator::Sign('\t'),
            (None, Some(sign)) if !numbers_lead => Separator::Sign(sign),
            (None, _) => Separator::Blanks,
        }
    }

    /// Fills `cells`, and gives what is between the braces if the row ends in `{'name': value}`.
    pub fn split(self, separator: Separator, cells: &mut Vec<Cow<'a, str>>) -> Parsed<Option<&'a str>> {
        let sign = match separator {
            Separator::Sign('\t') if !self.text.trim().contains('\t') => None,
            Separator::Sign(sign) => Some(sign),
            Separator::Blanks => None,
        };
        let is_padding = |c: char| c.is_whitespace() && Some(c) != sign;
        cells.clear();
        let (mut rest, mut attributes) = (self.text.trim_start_matches(is_padding), None);
        while let Some(&first) = rest.as_bytes().first() {
            match first {
                b'#' if cells.len() >= 2 && (sign.is_none() || rest.starts_with("# ")) => break,
                b'{' if cells.len() >= 2 => {
                    attributes = Some(rest[1..].rsplit_once('}').map_or(&rest[1..], |(inside, _)| inside));
                    break;
                }
                b'"' => {
                    let (cell, after) = self.quoted(&rest[1..])?;
                    cells.push(cell);
                    rest = after.trim_start_matches(is_padding);
                    if sign.is_some_and(|sign| !rest.is_empty() && !rest.starts_with([sign, '#'])) {
                        return flaw(self.at, "there is text after a closing quotation mark");
                    }
                }
                _ => {
                    let end = rest.find(|c: char| sign.map_or(c.is_whitespace(), |sign| c == sign));
                    let cell;
                    (cell, rest) = rest.split_at(end.unwrap_or(rest.len()));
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
            rest =
                sign.and_then(|sign| rest.strip_prefix(sign)).unwrap_or(rest).trim_start_matches(is_padding);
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
        flaw(self.at, "this quotation is not closed on its line")
    }
}

/// `Router #2` is a name, but in `b # the uplink` a comment starts.
fn without_comment(cell: &str) -> &str {
    match cell.bytes().any(|byte| byte == b'#') {
        true => cell.split_once(" # ").map_or(cell, |(before, _)| before),
        false => cell,
    }
}
