//! What a cell holds.

use std::borrow::Cow;

use crate::Separator;

pub(super) type Cells<'a> = Vec<Cow<'a, str>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CellKind {
    Whole,
    Fraction,
    Word,
}

pub(super) fn kind(cell: &str) -> CellKind {
    match cell.parse::<f64>() {
        Ok(number) if number.fract() == 0.0 => CellKind::Whole,
        Ok(number) if number.is_finite() => CellKind::Fraction,
        _ => CellKind::Word,
    }
}

pub(super) fn whole_number(cell: &str) -> Option<u64> {
    whole(cell.into()).parse().ok()
}

/// Whether a row is `0,1,2` and so on, as pandas heads columns that have no names.
pub(super) fn numbers_columns(cells: &Cells, separator: Separator) -> bool {
    matches!(separator, Separator::Comma | Separator::Semicolon | Separator::Tab)
        && cells.iter().enumerate().all(|(column, cell)| *cell == column.to_string())
}

/// A number, perhaps with a decimal comma or a unit.
pub(super) fn starts_as_number(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
}

/// Tools that hold a table as floats write node 7 as `7.0` or `7.000e+00`, and R writes node 100000 as `1e+05`.
#[inline]
pub(in crate::file) fn whole(id: Cow<'_, str>) -> Cow<'_, str> {
    let is_float = id.bytes().any(|byte| byte == b'.' || byte == b'+') && !id.starts_with('+');
    match is_float.then(|| id.parse::<f64>()) {
        Some(Ok(number)) if number.fract() == 0.0 && number.abs() < 1e15 => {
            (number as i64).to_string().into()
        }
        _ => id,
    }
}

/// Tables are written with semicolons because their numbers have decimal commas.
pub(super) fn with_decimal_point(cell: &str, separator: Separator) -> Cow<'_, str> {
    match separator == Separator::Semicolon && cell.contains(',') {
        true => cell.replacen(',', ".", 1).into(),
        false => cell.into(),
    }
}

/// The length of the start of `text` that ends before a `stop` outside all brackets.
pub(super) fn length_before(text: &str, stop: impl Fn(char) -> bool) -> usize {
    let mut depth = 0;
    let ends = |c: char| {
        depth += i64::from(matches!(c, '(' | '[' | '{')) - i64::from(matches!(c, ')' | ']' | '}'));
        depth <= 0 && stop(c)
    };
    text.find(ends).unwrap_or(text.len())
}

/// The entries of a dictionary as networkx writes it: `'latency': '5 ms', 'loss': np.float64(0.1)`.
pub(super) fn python_pairs(mut entries: &str) -> impl Iterator<Item = (&str, &str)> {
    fn bare(text: &str) -> &str {
        let text = text.trim();
        let inside = text.strip_prefix("np.").and_then(|call| call.split_once('(')?.1.strip_suffix(')'));
        inside.unwrap_or(text).trim_matches(['\'', '"'])
    }
    let split = std::iter::from_fn(move || {
        let (entry, rest) = entries.split_at(length_before(entries, |c| c == ','));
        entries = rest.strip_prefix(',').unwrap_or(rest);
        (!entry.is_empty() || !rest.is_empty()).then_some(entry)
    });
    split.filter_map(|entry| entry.split_once(':')).map(|(name, value)| (bare(name), bare(value)))
}
