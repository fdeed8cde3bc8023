//! A report's charts and tables, as files for a paper.

mod latex;

use faultgap_results::{Error, Folder, Summary, push_csv_text};

use crate::{
    chart::{self, Figure, canvas::Medium},
    document::{Report, Table, tables},
    drawing::{Fonts, pdf},
    view::View,
    words::FileNames,
};

/// By file name: each chart as PDF and its data as CSV, each table as LaTeX, and `paper.tex`, which sets them all.
/// `font` has the letters that the built-in fonts lack.
pub fn files(
    folder: &Folder,
    summary: &Summary,
    font: Option<&[u8]>,
) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let fonts = Fonts::new(font).map_err(|cause| {
        Error::bad_input(format!("cannot read the font: {cause}"))
            .hint("it must be a TrueType or OpenType file")
    })?;
    let view = View::new(summary);
    let figures = chart::figures(&view, folder.manifest(), &folder.pictures()?, Medium::Paper);
    // A chart with no data has only a note that says so.
    let figures: Vec<Figure> =
        figures.into_iter().filter(|figure| !figure.drawing.shapes.is_empty()).collect();
    let mut files = Vec::new();
    for Figure { name, drawing } in &figures {
        let pdf = pdf::write(drawing, &fonts).map_err(|cause| {
            Error::bad_input(format!("cannot draw {name}.pdf: {cause}"))
                .hint("give other words in `report.labels`, or a font with the missing letters in --font")
        })?;
        files.extend([(format!("{name}.pdf"), pdf), (format!("{name}.csv"), csv(&drawing.data))]);
    }
    let tables: Vec<_> = Report::new(&view).tables().collect();
    let mut names = FileNames::default();
    let mut add_table =
        |name: &str, table: &Table| files.push((names.next(name) + ".tex", latex::table(table).into_bytes()));
    tables.iter().for_each(|(name, _, table)| add_table(name, table));
    for metric in summary.declarations.iter().filter(|metric| summary.has(metric)) {
        add_table(&format!("metric {}", metric.name), &tables::metric(&view, metric, usize::MAX));
    }
    files.push(("paper.tex".into(), latex::paper(&figures, &tables).into_bytes()));
    Ok(files)
}

fn csv(rows: &[Vec<String>]) -> Vec<u8> {
    let line = |row: &Vec<String>| {
        let mut line = Vec::new();
        row.iter().for_each(|text| push_csv_text(&mut line, text));
        // Each text came with a comma before it.
        line.into_iter().skip(1).chain([b'\n'])
    };
    rows.iter().flat_map(line).collect()
}
