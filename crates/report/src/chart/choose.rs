//! The charts of a scenario that names none.

use faultgap_metrics::{AVAILABILITY, CONTAMINATION_NUMBER, Metric, SENT, SETTLED};
use faultgap_results::{Chart, ChartKind, Manifest};

use crate::{document::notable::constant, view::View};

const MOST_DISTRIBUTION_PANELS: usize = 6;
const MOST_METRICS: usize = 16;
const MOST_BOXES: usize = 24;
/// Fewer trials than this have no distribution worth drawing.
const LEAST_TRIALS: u64 = 5;

/// With one cell and no moves to count, what became of the messages is the story.
pub fn shows_messages(view: &View) -> bool {
    view.summary.cells.len() == 1 && view.metrics.contains(&&SENT)
}

pub fn charts(view: &View, manifest: &Manifest) -> Vec<Chart> {
    let of = |kind, metric: &Metric| Chart { kind, y: Some(metric.name.to_owned()), ..Chart::default() };
    let cells = view.summary.cells.len();
    let has_distribution = view.summary.trials >= LEAST_TRIALS;
    let mut charts = Vec::new();
    if cells > 1 || !has_distribution && !shows_messages(view) {
        charts.extend(view.compared.iter().take(MOST_METRICS).map(|metric| of(ChartKind::Line, metric)));
    }
    if view.censored() > 0 && view.summary.has(&SETTLED) {
        charts.push(of(ChartKind::Line, &SETTLED));
    }
    if manifest.window_ms.is_some()
        && view.summary.cells.iter().any(|cell| !cell.availability_over_time.is_empty())
    {
        charts.push(Chart { kind: ChartKind::Availability, ..Chart::default() });
    }
    let leading = || view.metrics.iter().filter(|metric| !metric.is(&AVAILABILITY)).take(2);
    let long_numeric = view.axes.iter().filter(|axis| axis.quantities.is_some() && axis.values.len() > 2);
    if long_numeric.count() > 1 {
        charts.extend(leading().map(|metric| of(ChartKind::Heatmap, metric)));
    }
    let series = view.contender().map(|axis| axis.values.len());
    let series = series.or(view.axes.iter().map(|axis| axis.values.len()).max()).unwrap_or(1);
    let few_panels = cells / series <= MOST_DISTRIBUTION_PANELS && series <= super::style::MOST_SERIES;
    let varies = |metric: &Metric| cells == 1 || constant(view.summary.cells.iter(), metric).is_none();
    for metric in leading().filter(|metric| has_distribution && varies(metric)) {
        // Spread tends to be all or nothing, which a box would hide.
        if few_panels && (metric.is(&CONTAMINATION_NUMBER) || cells == series) {
            charts.push(of(ChartKind::Ecdf, metric));
        } else if cells <= MOST_BOXES {
            charts.push(of(ChartKind::Box, metric));
        }
    }
    charts.push(Chart { kind: ChartKind::Network, ..Chart::default() });
    charts
}
