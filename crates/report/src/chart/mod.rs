//! Charts. `choose` says which to draw, `plot` sorts the cells of one into panels and series, and there is a file
//! for each way of drawing them.

pub mod canvas;
pub mod changes;
mod choose;
mod curves;
mod data;
pub mod frame;
mod heatmap;
mod lines;
mod live;
mod network;
mod overlay;
mod plot;
mod rows;
pub mod scale;
pub mod style;

use canvas::{Drawing, Medium};
use faultgap_results::{ChartKind, Manifest, NetworkPicture, slug};
pub use network::network_svg;
use plot::Plot;

use crate::{view::View, words::FileNames};

const MOST_PICTURES: usize = 12;

pub struct Figure {
    /// For its files.
    pub name: String,
    pub drawing: Drawing,
}

/// The same charts, under the same names, in every medium.
pub fn figures(view: &View, manifest: &Manifest, pictures: &[NetworkPicture], medium: Medium) -> Vec<Figure> {
    let (mut figures, mut names) = (Vec::new(), FileNames::default());
    let mut add = |name: &str, drawing: Drawing| figures.push(Figure { name: names.next(name), drawing });
    for (metric, drawing) in live::draw(view, medium) {
        add(&format!("live-and-simulated-{metric}"), drawing);
    }
    let chosen = manifest.report.charts.is_none();
    if chosen && choose::shows_messages(view) {
        add("messages", rows::messages(view, medium));
    }
    for chart in manifest.report.charts.clone().unwrap_or_else(|| choose::charts(view, manifest)) {
        let plot = Plot::new(view, &chart, medium);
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
            ChartKind::Network if pictures.is_empty() && !chosen => add("network", network::absent(medium)),
            ChartKind::Network => {
                for picture in pictures.iter().take(MOST_PICTURES) {
                    add("network", network::draw(picture, chart.title.as_deref(), medium));
                }
            }
        }
    }
    figures
}

/// Lines over numbers, and bars over names.
fn statistic(plot: &Plot) -> Drawing {
    match plot.x.and_then(|axis| Some((axis, axis.quantities.as_ref()?))) {
        Some((axis, (numbers, unit))) => lines::draw(plot, axis, numbers, *unit),
        None => rows::bars(plot),
    }
}
