//! Charts. `choose` says which to draw, `plot` sorts the cells of one into panels and series, and there is a file
//! for each way of drawing them.

pub mod canvas;
pub mod changes;
mod choose;
mod curves;
mod frame;
mod heatmap;
mod lines;
mod live;
mod network;
mod plot;
mod rows;
pub mod scale;
pub mod style;

use faultgap_results::{ChartKind, Manifest, NetworkPicture, slug};
pub use network::network_svg;
use plot::Plot;

use crate::view::View;

const MOST_PICTURES: usize = 12;

pub struct Figure {
    /// The path within the result folder.
    pub file: String,
    pub svg: String,
}

pub fn figures(view: &View, manifest: &Manifest, pictures: &[NetworkPicture]) -> Vec<Figure> {
    let mut figures: Vec<Figure> = Vec::new();
    let mut add = |name: &str, svg: String| {
        let numbered = (2..).map(|number| format!("charts/{}-{number}.svg", slug(name)));
        let mut files = [format!("charts/{}.svg", slug(name))].into_iter().chain(numbered);
        let file = files.find(|file| figures.iter().all(|figure| figure.file != *file)).unwrap_or_default();
        figures.push(Figure { file, svg });
    };
    for (metric, svg) in live::draw(view) {
        add(&format!("live-and-simulated-{metric}"), svg);
    }
    let chosen = manifest.report.charts.is_none();
    if chosen && choose::shows_messages(view) {
        add("messages", rows::messages(view));
    }
    for chart in manifest.report.charts.clone().unwrap_or_else(|| choose::charts(view, manifest)) {
        let plot = Plot::new(view, &chart);
        let name = chart.y.as_deref().filter(|name| !slug(name).is_empty()).unwrap_or("metric");
        match chart.kind {
            ChartKind::Line => add(name, statistic(&plot)),
            ChartKind::Box => add(&format!("{name}-box"), rows::boxes(&plot)),
            ChartKind::Ecdf => add(&format!("{name}-ecdf"), curves::distributions(&plot)),
            ChartKind::Heatmap => add(&format!("{name}-heatmap"), heatmap::draw(&plot)),
            ChartKind::Availability => {
                let window = manifest.window_ms.unwrap_or((0.0, 1.0));
                add("availability-over-time", curves::availability(&plot, window));
            }
            ChartKind::Network if pictures.is_empty() && !chosen => add("network", network::absent()),
            ChartKind::Network => {
                for picture in pictures.iter().take(MOST_PICTURES) {
                    add("network", network::draw(picture, chart.title.as_deref()));
                }
            }
        }
    }
    figures
}

/// Lines over numbers, and bars over names.
fn statistic(plot: &Plot) -> String {
    match plot.x.and_then(|axis| Some((axis, axis.quantities.as_ref()?))) {
        Some((axis, (numbers, unit))) => lines::draw(plot, axis, numbers, *unit),
        None => rows::bars(plot),
    }
}
