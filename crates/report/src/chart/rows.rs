//! Charts with a named row for each cell: bars and boxes.

use faultgap_metrics::{DELIVERED, DROPPED, DUPLICATED, IN_FLIGHT, Metric, SENT};
use faultgap_results::{CellSummary, Scale, Stat, Stats};

use super::{
    canvas::{self, Canvas, Drawing, GRID, INK, MARGIN, Medium, Occupied, SOFT, TextStyle},
    data::number_text,
    plot::{Plot, PlotValue},
    scale::AxisScale,
    style::colour,
};
use crate::{
    view::View,
    words::{Unit, counted},
};

const MOST_ROWS: usize = 72;

pub struct ChartRow<T> {
    /// Set above the row, where a new panel starts.
    pub heading: String,
    /// Empty where the row belongs with the one before.
    pub label: String,
    /// Set at the right edge.
    pub value: String,
    pub series: usize,
    /// Told on pointing at the row's marker.
    pub tip: String,
    pub data: T,
}

/// Where one row is drawn.
pub struct Lane<'a> {
    axis_scale: &'a AxisScale,
    left: f64,
    right: f64,
    y: f64,
}

impl Lane<'_> {
    pub fn at(&self, value: f64, offset: f64) -> (f64, f64) {
        (self.left + self.axis_scale.place(value) * (self.right - self.left), self.y + offset)
    }
}

pub fn draw<T>(
    canvas: &mut Canvas,
    rows: &[ChartRow<T>],
    axis_scale: &AxisScale,
    title: &str,
    paint: impl Fn(&mut Canvas, &Lane, &ChartRow<T>),
) {
    let shown = &rows[..rows.len().min(MOST_ROWS)];
    let widest = |text: fn(&ChartRow<T>) -> &String| TextStyle::LABEL.widest(shown.iter().map(text));
    // On a narrow page, long labels go above their rows.
    let labels_above = canvas.is_narrow() && widest(|row| &row.label) > canvas.width * 0.35;
    let labels = if labels_above { 0.0 } else { widest(|row| &row.label).min(canvas.width * 0.52) };
    let (left, right) = (MARGIN + labels + 14.0, canvas.width - MARGIN - widest(|row| &row.value) - 16.0);
    let grouped = shown.iter().any(|row| row.label.is_empty());
    let height = if shown.len() <= 6 && !canvas.is_narrow() { 34.0 } else { 20.0 };
    canvas.y += 8.0;
    for row in shown {
        if !row.heading.is_empty() {
            canvas.y += 8.0;
            canvas.paragraph(&row.heading, TextStyle::PANEL);
        }
        if labels_above {
            canvas.paragraph(&row.label, TextStyle::LABEL);
        }
        let top = canvas.y;
        canvas.y += if grouped && !labels_above && !row.label.is_empty() { 8.0 } else { 0.0 };
        let lane = Lane { axis_scale, left, right, y: canvas.y + height / 2.0 };
        canvas.y += height;
        for (tick, _) in &axis_scale.ticks {
            let (x, _) = lane.at(*tick, 0.0);
            canvas.line([(x, top), (x, canvas.y)], GRID, 1.0);
        }
        canvas.text(
            &TextStyle::LABEL.fit(&row.label, labels),
            (left - 12.0, lane.y),
            TextStyle::LABEL.right(),
        );
        canvas.text(&row.value, (canvas.width - MARGIN, lane.y), TextStyle::LABEL.right());
        paint(canvas, &lane, row);
    }
    canvas.line([(left, canvas.y + 2.0), (right, canvas.y + 2.0)], SOFT, 1.0);
    canvas.tick_labels(axis_scale, left, right, canvas.y + 15.0, &mut Occupied::default());
    canvas.y += 28.0;
    canvas.axis_title(title, left, right);
    if shown.len() < rows.len() {
        canvas.note(&format!("Only the first {MOST_ROWS} of {} rows are drawn.", rows.len()));
    }
}

/// A row for each cell, in the order of `x` and then of the series.
fn rows_of<'a, T>(plot: &Plot<'a>, stat: Stat, data: impl Fn(&'a Stats) -> T) -> Vec<ChartRow<T>> {
    let named = plot.x.or(plot.series);
    let group_of = |cell: &CellSummary| named.map(|axis| axis.place(cell.cell));
    let mut rows = Vec::new();
    for (name, cells) in plot.panel_names.iter().zip(&plot.panels) {
        let mut cells: Vec<_> =
            cells.iter().filter_map(|cell| Some((*cell, cell.stats(plot.metric)?))).collect();
        cells.sort_by_key(|(cell, _)| (group_of(cell), plot.series_of(cell)));
        for (index, (cell, stats)) in cells.iter().enumerate() {
            let opens_group = index == 0 || group_of(cells[index - 1].0) != group_of(cell);
            let label =
                named.zip(group_of(cell)).filter(|_| opens_group).map(|(axis, place)| axis.setting(place));
            let (data, value) = (data(stats), PlotValue::new(stats, stat).label(plot.unit()));
            let heading = if index == 0 { name.clone() } else { String::new() };
            rows.push(ChartRow {
                heading,
                label: label.unwrap_or_default(),
                value,
                series: plot.series_of(cell),
                tip: plot.tip(cell, stat),
                data,
            });
        }
    }
    rows
}

fn legend(canvas: &mut Canvas, plot: &Plot) {
    if plot.x.is_some() {
        canvas.legend(&plot.legend());
    }
}

/// A bar has no start on a log scale, so there the marker stands alone.
fn bar(canvas: &mut Canvas, lane: &Lane, row: &ChartRow<PlotValue>) {
    let Some(value) = row.data.value else { return };
    if !lane.axis_scale.log {
        canvas.rectangle(lane.at(0.0, -7.0), lane.at(value, 7.0), colour(row.series), 0.35);
    }
    if let Some((low, high)) = row.data.interval {
        canvas.line([lane.at(low, 0.0), lane.at(high, 0.0)], INK, 1.4);
        for end in [low, high].into_iter().filter(|end| end.is_finite()) {
            canvas.line([lane.at(end, -4.0), lane.at(end, 4.0)], INK, 1.4);
        }
    }
    canvas.marker(row.series, lane.at(value, 0.0), row.data.censored);
    canvas.tip(lane.at(value, 0.0), row.tip.clone());
}

pub fn bars(plot: &Plot) -> Drawing {
    let rows = rows_of(plot, plot.stat, |stats| PlotValue::new(stats, plot.stat));
    plot.page(&plot.title(), &plot.method("intervals"), "Hollow points have censored trials.", |canvas| {
        legend(canvas, plot);
        let axis_scale = plot.value_scale([].into_iter());
        draw(canvas, &rows, &axis_scale, &plot.scaled(&axis_scale, &plot.axis_title()), bar);
        plot.statistic_data(canvas, &[]);
    })
}

pub fn boxes(plot: &Plot) -> Drawing {
    let quantiles = |stats: &Stats| {
        [stats.p5, stats.p25, stats.median.map(|e| e.value), stats.p75, stats.p95.map(|e| e.value)]
    };
    let rows = rows_of(plot, Stat::Median, quantiles);
    let medians: Vec<f64> = rows.iter().flat_map(|row| [row.data[2], row.data[4]]).flatten().collect();
    let axis_scale = plot.axis_scale(&medians, rows.iter().flat_map(|row| row.data).flatten());
    let method = format!(
        "Median and quartiles of {}, with whiskers from the 5th to the 95th percentile",
        plot.trials()
    );
    let censoring = "A box or whisker that runs to the right edge ends among censored trials.";
    plot.page(&format!("{}: the range over {}s", plot.name(), plot.noun()), &method, censoring, |canvas| {
        legend(canvas, plot);
        draw(
            canvas,
            &rows,
            &axis_scale,
            &plot.scaled(&axis_scale, &plot.axis_title()),
            |canvas, lane, row| {
                let [least, lower, _, upper, most] = row.data.map(|value| value.unwrap_or(f64::INFINITY));
                canvas.line([lane.at(least, 0.0), lane.at(most, 0.0)], colour(row.series), 1.4);
                canvas.rectangle(lane.at(lower, -7.0), lane.at(upper, 7.0), colour(row.series), 0.35);
                if let Some(median) = row.data[2] {
                    canvas.marker(row.series, lane.at(median, 0.0), false);
                    canvas.tip(lane.at(median, 0.0), row.tip.clone());
                }
            },
        );
        plot.data(canvas, ["p5", "p25", "median", "p75", "p95"], |_, stats| [quantiles(stats).to_vec()]);
    })
}

/// What became of the messages of a campaign with one cell.
pub fn messages(view: &View, medium: Medium) -> Drawing {
    let row = |metric: &Metric| {
        let stats = view.summary.cells[0].stats(metric)?;
        let (data, label) = (PlotValue::new(stats, Stat::Mean), view.title(metric));
        let value = data.label(Unit::Plain);
        let tip = format!("{label}: {}", stats.mean.map_or(value.clone(), |mean| Unit::Plain.estimate(mean)));
        Some(ChartRow { heading: String::new(), label, value, series: 1, tip, data })
    };
    let rows: Vec<_> =
        [&SENT, &DUPLICATED, &DELIVERED, &DROPPED, &IN_FLIGHT].into_iter().filter_map(row).collect();
    let values: Vec<f64> = rows
        .iter()
        .flat_map(|row| [row.data.value, row.data.interval.map(|ends| ends.1)])
        .flatten()
        .collect();
    let title = "What became of the messages";
    canvas::page(medium, title, |canvas| {
        if view.trials() > 1 {
            canvas
                .note(&format!("Mean of {}, with 95% confidence intervals", counted(view.trials(), "trial")));
        }
        let axis_scale = AxisScale::new(&values, Unit::Plain, Some(Scale::Linear));
        draw(canvas, &rows, &axis_scale, "Messages in a trial", bar);
        let data = |ChartRow { label, data, .. }: &ChartRow<PlotValue>| {
            let numbers = [data.value, data.interval.map(|ends| ends.0), data.interval.map(|ends| ends.1)];
            [label.clone()].into_iter().chain(numbers.map(number_text)).collect()
        };
        canvas.data(["messages", "mean", "low", "high"], rows.iter().map(data));
    })
}
