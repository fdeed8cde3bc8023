//! Charts with a curve for each cell: distributions, and availability over time.

use faultgap_results::Stat;

use super::{
    canvas::{Canvas, Drawing, Point},
    plot::Plot,
    scale::AxisScale,
    style::colour,
};
use crate::words::{Unit, capitalized};

pub fn distributions(plot: &Plot) -> Drawing {
    let ends: Vec<f64> = plot
        .stats()
        .flat_map(|stats| [stats.lowest, stats.highest])
        .flatten()
        .map(|(value, _)| value)
        .collect();
    let (x, y) = (plot.axis_scale(&ends, [].into_iter()), AxisScale::linear(0.0, 1.0, Unit::Percent, false));
    let title = plot.name() + if plot.is_of_episodes() { ": its distribution" } else { ", trial by trial" };
    let counted = capitalized(plot.noun()) + "s";
    let method = format!("The share of {} at or below each value", plot.trials());
    plot.page(&title, &method, "A curve stops short of 100% by its share of censored trials.", |canvas| {
        canvas.panels(plot, (&x, &plot.axis_title()), (&y, &counted), |canvas, frame, cells| {
            for cell in cells {
                let Some(stats) = cell.stats(plot.metric) else { continue };
                let (mut steps, mut reached) = (Vec::new(), 0.0);
                for (value, share) in &stats.curve {
                    steps.extend([frame.at(*value, reached), frame.at(*value, *share)]);
                    reached = *share;
                }
                steps.extend(steps.is_empty().then_some((frame.left, frame.bottom)));
                steps.push((frame.right, frame.at(0.0, reached).1));
                curve(canvas, plot, plot.series_of(cell), &steps, 2.0);
                for (stat, share) in [(Stat::Median, 0.5), (Stat::P95, 0.95)] {
                    if let Some(estimate) = stats.get(stat) {
                        canvas.tip(frame.at(estimate.value, share), plot.tip(cell, stat));
                    }
                }
            }
        });
        plot.data(canvas, [plot.metric.name, "share"], |_, stats| {
            stats.curve.iter().map(|(value, share)| vec![Some(*value), Some(*share)])
        });
    })
}

pub fn availability(plot: &Plot, (from, to): (f64, f64)) -> Drawing {
    let (x, y) =
        (AxisScale::linear(from, to, Unit::Time, false), AxisScale::linear(0.0, 1.0, Unit::Percent, false));
    let method = format!("The share of {} in which the output is correct", plot.trials());
    let censoring = "Trials that ended before the window did are left out.";
    plot.page("Availability over time", &method, censoring, |canvas| {
        canvas.panels(plot, (&x, "Simulated time"), (&y, "Trials"), |canvas, frame, cells| {
            for cell in cells {
                // Slices that are thinner than the line are drawn as their mean.
                let slices = &cell.availability_over_time;
                let together = (slices.len() as f64 / (frame.right - frame.left)).round().max(1.0) as usize;
                let points = slices.chunks(together).enumerate().map(|(index, shares)| {
                    let middle = (index * together) as f64 + shares.len() as f64 / 2.0;
                    let share = shares.iter().sum::<f64>() / shares.len() as f64;
                    frame.at(from + (to - from) * middle / slices.len() as f64, share)
                });
                curve(canvas, plot, plot.series_of(cell), &points.collect::<Vec<_>>(), 1.4);
            }
        });
        plot.data(canvas, ["time_ms", "share"], |cell, _| {
            let slices = &cell.availability_over_time;
            let middle = move |index: usize| from + (to - from) * (index as f64 + 0.5) / slices.len() as f64;
            slices.iter().enumerate().map(move |(index, share)| vec![Some(middle(index)), Some(*share)])
        });
    })
}

/// A line with two markers on it, at places that differ from series to series.
fn curve(canvas: &mut Canvas, plot: &Plot, series: usize, points: &[Point], width: f64) {
    let mut kept: Vec<Point> = Vec::new();
    for (index, point) in points.iter().enumerate() {
        let moved = kept.last().is_none_or(|last| (last.0 - point.0).abs() + (last.1 - point.1).abs() > 0.9);
        kept.extend((moved || index + 1 == points.len()).then_some(*point));
    }
    canvas.line(kept.iter().copied(), colour(series), width);
    let length = |pair: &[Point]| (pair[1].0 - pair[0].0).hypot(pair[1].1 - pair[0].1);
    let total: f64 = kept.windows(2).map(length).sum();
    for start in [0.08, 0.5].into_iter().filter(|_| plot.series.is_some()) {
        let mut left = total * (start + 0.035 * (series * 5 % 12) as f64);
        let segment = kept.windows(2).find(|pair| {
            left -= length(pair);
            left < 0.0
        });
        if let Some(pair @ [from, to]) = segment {
            let back = left / length(pair);
            canvas.marker(series, (to.0 + (to.0 - from.0) * back, to.1 + (to.1 - from.1) * back), false);
        }
    }
}
