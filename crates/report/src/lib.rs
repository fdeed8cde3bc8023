//! Results as people and CI systems read them. Nothing here knows how a trial is simulated.
//!
//! A summary becomes sentences and tables once, in `document`, and each format only sets those. Charts are chosen
//! and drawn in `chart`, as the shapes of a `drawing` that becomes SVG or PDF.

pub mod answer;
mod chart;
pub mod comparison;
mod document;
mod drawing;
mod html;
mod junit;
mod markdown;
pub mod paper;
pub mod replay;
mod terminal;
mod view;
mod words;

use chart::canvas::Medium;
pub use chart::network_svg;
use document::Report;
use faultgap_results::{Error, Folder, Summary};
pub use terminal::terminal;
use view::View;

/// Writes the report into the result folder, in the place of any earlier one.
pub fn write(folder: &Folder, summary: &Summary) -> Result<(), Error> {
    let view = View::new(summary);
    let document = Report::new(&view);
    let pictures = folder.pictures()?;
    let [wide, narrow] = [Medium::Screen, Medium::Phone]
        .map(|medium| chart::figures(&view, folder.manifest(), &pictures, medium));
    let figures: Vec<_> = wide.iter().zip(&narrow).map(html::InlineFigure::new).collect();
    let mut json = serde_json::to_vec_pretty(summary).expect("a summary is plain data");
    json.push(b'\n');
    let mut files = vec![
        ("summary.json".to_owned(), json),
        ("summary.md".to_owned(), markdown::summary(&document).into_bytes()),
        ("report.html".to_owned(), html::page(&view, &document, &figures, folder.manifest()).into_bytes()),
        ("junit.xml".to_owned(), junit::suites(summary, &document)),
    ];
    files.extend(figures.into_iter().map(|figure| (figure.file, figure.wide.into_bytes())));
    folder.publish(&files, "charts/")
}
