//! A statistic against a numeric swept key, with confidence bands.

use std::collections::BTreeMap;

use faultgap_results::{CellSummary, Scale};

use super::{
    canvas::{Canvas, Drawing, Occupied, Point, TextStyle},
    frame::{Frame, HEADROOM},
    overlay::Overlays,
    plot::{Plot, PlotValue},
    scale::AxisScale,
    style::colour,
};
use crate::{view::Axis, words::Unit};

/// With more points than this in a panel, writing their values beside them would be clutter.
const MOST_LABELLED_POINTS: usize = 16;
/// More bands than this run together, so each point gets a bar instead.
const MOST_BANDS: usize = 4;
const MOST_MARKERS: usize = 24;
const CENSORING: &str = "Hollow points have censored trials, and a mean there is only a lower bound. \
                         An arrow stands for a value that censoring hides.";

type Series = BTreeMap<usize, Vec<(f64, PlotValue)>>;

pub fn draw(plot: &Plot, axis: &Axis, numbers: &[f64], unit: Unit) -> Drawing {
    let x_of = |cell: &CellSummary| numbers[axis.place(cell.cell)];
    let overlays = Overlays::new(plot, &x_of);
    let x = AxisScale::swept(numbers, unit, plot.chart.x_scale.or(plot.chart.fit.then_some(Scale::Log)));
    let y = plot.value_scale(overlays.values());
    let series_in = |cells: &[&CellSummary]| {
        let mut series = Series::new();
        for (cell, mark) in cells.iter().filter_map(|cell| Some((cell, plot.mark(cell)?))) {
            series.entry(plot.series_of(cell)).or_default().push((x_of(cell), mark));
        }
        series.values_mut().for_each(|points| points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        series
    };
    let banded = plot.legend().len() <= MOST_BANDS;
    plot.page(&plot.title(), &plot.method(if banded { "bands" } else { "intervals" }), CENSORING, |canvas| {
        let titles = (plot.x_title(), plot.axis_title());
        canvas.panels(plot, (&x, &titles.0), (&y, &titles.1), |canvas, frame, cells| {
            let series = series_in(cells);
            series.iter().for_each(|(index, points)| band(canvas, frame, *index, points, banded));
            series.iter().for_each(|(index, points)| line(canvas, frame, *index, points, series.len()));
            halos(canvas, frame, &series);
            let mut occupied = overlays.draw(canvas, frame, cells);
            let is_roomy =
                !canvas.is_narrow() && frame.right - frame.left > 200.0 && frame.bottom - frame.top > 160.0;
            if is_roomy
                && series.len() <= 4
                && series.values().map(Vec::len).sum::<usize>() <= MOST_LABELLED_POINTS
            {
                labels(canvas, frame, &series, &mut occupied);
            }
            for (cell, mark) in cells.iter().filter_map(|cell| Some((cell, plot.mark(cell)?))) {
                canvas.tip(place(frame, &(x_of(cell), mark)), plot.tip(cell, plot.stat));
            }
        });
        overlays.explain(canvas);
        if y.log && plot.marks().any(|mark| mark.value.is_some_and(|value| value <= 0.0)) {
            canvas.note("A log scale has no zero, so zeros lie on the bottom edge.");
        }
    })
}

/// Of the point, or of the arrow that stands for it.
fn place(frame: &Frame, (x, mark): &(f64, PlotValue)) -> Point {
    mark.value.map_or((frame.at(*x, 0.0).0, frame.top - HEADROOM / 2.0), |value| frame.at(*x, value))
}

fn band(canvas: &mut Canvas, frame: &Frame, series: usize, points: &[(f64, PlotValue)], joined: bool) {
    for run in points.chunk_by(|a, b| joined && a.1.interval.is_some() && b.1.interval.is_some()) {
        let ends = || run.iter().filter_map(|(x, mark)| Some((*x, mark.interval?)));
        let outline = ends().map(|(x, (low, _))| frame.at(x, low));
        let outline = outline.chain(ends().rev().map(|(x, (_, high))| frame.at(x, high)));
        match ends().count() {
            0 => {}
            1 => canvas.line(outline, colour(series), 1.5),
            _ => canvas.area(outline, colour(series), 0.18),
        }
    }
}

fn line(canvas: &mut Canvas, frame: &Frame, series: usize, points: &[(f64, PlotValue)], of: usize) {
    for run in points.split(|(_, mark)| mark.value.is_none()).filter(|run| run.len() > 1) {
        canvas.line(run.iter().filter_map(|(x, mark)| Some(frame.at(*x, mark.value?))), colour(series), 2.0);
    }
    let every = points.len().div_ceil(MOST_MARKERS);
    for (_, (x, mark)) in
        points.iter().enumerate().filter(|(index, (_, mark))| index % every == 0 || mark.censored)
    {
        match mark.value {
            Some(value) => canvas.marker(series, frame.at(*x, value), mark.censored),
            None => {
                let aside = (series % of) as f64 - (of - 1) as f64 / 2.0;
                let (x, tip) =
                    (frame.at(*x, 0.0).0 + aside * (30.0 / of as f64).min(9.0), frame.top - HEADROOM + 4.0);
                canvas.line([(x, tip + 14.0), (x, tip)], colour(series), 1.8);
                canvas.line([(x - 4.0, tip + 5.0), (x, tip), (x + 4.0, tip + 5.0)], colour(series), 1.8);
            }
        }
    }
}

/// Rings the points that a later series covers, so that equal results do not look like missing ones.
fn halos(canvas: &mut Canvas, frame: &Frame, series: &Series) {
    let mut occupied = Occupied::default();
    for (index, points) in series.iter().rev().filter(|(_, points)| points.len() <= MOST_MARKERS) {
        for place in points.iter().filter_map(|(x, mark)| Some(frame.at(*x, mark.value?))) {
            if !occupied.claim(place, (2.0, 2.0)) {
                canvas.ring(place, 7.0, colour(*index), 1.8);
            }
        }
    }
}

/// Writes each value beside its point, wherever that covers no line and no other value.
fn labels(canvas: &mut Canvas, frame: &Frame, series: &Series, occupied: &mut Occupied) {
    for points in series.values() {
        for point in points {
            occupied.block(
                place(frame, point),
                if point.1.value.is_some() { (10.0, 10.0) } else { (30.0, 16.0) },
            );
        }
        for run in points.split(|(_, mark)| mark.value.is_none()) {
            occupied.block_line(&run.iter().map(|point| place(frame, point)).collect::<Vec<_>>());
        }
    }
    for (index, points) in series {
        let style =
            TextStyle { size: 12.5, colour: colour(*index), bold: true, ..TextStyle::LABEL.centred() };
        let known = points.iter().filter(|(_, mark)| mark.value.is_some());
        for ((x, y), mark) in known.map(|point| (place(frame, point), point.1)) {
            let text = mark.label(frame.y.unit);
            let size = (style.width(&text) + 2.0, 15.0);
            let side = size.0 / 2.0;
            let spots: [Point; 6] =
                [(0.0, -13.0), (-side, -13.0), (side, -13.0), (0.0, 15.0), (side, 14.0), (-side, 14.0)];
            let spots = spots.map(|(dx, dy)| {
                ((x + dx).min(frame.right + 8.0 - side).max(frame.left - 3.0 + side), y + dy)
            });
            if let Some(spot) = spots.into_iter().find(|spot| {
                (frame.top - 13.5..frame.bottom - 7.0).contains(&spot.1) && occupied.claim(*spot, size)
            }) {
                canvas.text(&text, spot, style);
            }
        }
    }
}
