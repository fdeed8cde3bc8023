//! Plain text for the end of a run.

use faultgap_results::Summary;
use unicode_width::UnicodeWidthStr;

use crate::{
    document::{Report, Table, invariants, verdicts},
    view::View,
};

const MOST_ROWS: usize = 24;
const MOST_FAILURES: usize = 8;
const LINE_WIDTH: usize = 100;

/// The finding, a short comparison of the cells, and the expectations.
pub fn terminal(summary: &Summary) -> String {
    let document = Report::new(&View::new(summary));
    let mut blocks = vec![format!("{}: {}", document.name, document.scope)];
    blocks.extend(table(&document.results, MOST_ROWS));
    blocks.extend(table(&document.beside, MOST_ROWS));
    blocks.extend(paragraphs(document.finding.iter().chain(&document.cautions)));
    blocks.extend(table(&document.expectations, MOST_ROWS));
    blocks.extend(table(&document.intervals, MOST_ROWS));
    let (failures, more) = document.failures.first(MOST_FAILURES);
    let failed = verdicts::failed(summary).map(|verdict| verdicts::failure(summary, verdict));
    let failures = invariants::sentences(summary).chain(failed).take(failures.len());
    let last: Vec<String> = failures.chain(more).chain([document.verdict.clone()]).collect();
    blocks.extend(paragraphs(&last));
    blocks.join("\n\n") + "\n"
}

pub fn paragraphs<'a>(sentences: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let mut lines = Vec::new();
    for sentence in sentences {
        let mut line = String::new();
        for word in sentence.split(' ') {
            if line.is_empty() {
                line.push_str(word);
            } else if line.width() + word.width() < LINE_WIDTH {
                line.extend([" ", word]);
            } else {
                lines.push(std::mem::replace(&mut line, format!("  {word}")));
            }
        }
        lines.push(line);
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// Aligned columns, without the entries' notes. A title such as `Repair time, median` takes two lines.
pub fn table(table: &Table, most_rows: usize) -> Option<String> {
    let (rows, more) = table.first(most_rows);
    let titles =
        table.columns.iter().map(|column| column.title.rsplit_once(", ").unwrap_or(("", &column.title)));
    let mut lines: Vec<Vec<&str>> = <[Vec<&str>; 2]>::from(titles.unzip::<_, _, Vec<_>, Vec<_>>()).into();
    lines.retain(|line| line.iter().any(|text| !text.is_empty()));
    lines.extend(rows.iter().map(|row| row.iter().map(|entry| entry.text.as_str()).collect()));
    let width = |column: usize| lines.iter().map(|line| line[column].width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..table.columns.len()).map(width).collect();
    let set = |line: &Vec<&str>| {
        let padded = line.iter().zip(&widths).zip(&table.columns).map(|((text, width), column)| {
            let padding = " ".repeat(width - text.width());
            if column.numeric { padding + text } else { format!("{text}{padding}") }
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    (!rows.is_empty()).then(|| lines.iter().map(set).chain(more).collect::<Vec<_>>().join("\n"))
}
