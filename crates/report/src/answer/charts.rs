//! A tail on a log scale, and a crossing with its interval.

use faultgap_metrics::Kind;
use faultgap_results::{
    Estimate, Scale,
    answer::{Chance, Curve, Threshold},
};

use super::{chance::show, threshold::unit_of};
use crate::{
    chart::{
        canvas::{Canvas, INK, Medium, Point, TextStyle, page},
        frame::Frame,
        scale::AxisScale,
        style::{MOST_SERIES, colour},
    },
    words::{Unit, axis_name, capitalized, label, name_of, quantity},
};

fn svg(title: &str, paint: impl FnOnce(&mut Canvas)) -> String {
    page(Medium::Screen, title, paint).svg()
}

fn legend<'a>(canvas: &mut Canvas, cells: impl Iterator<Item = &'a [(String, String)]>) {
    let named = cells.enumerate().filter(|(_, cell)| !cell.is_empty());
    canvas.legend(&named.map(|(series, cell)| (series, name_of(cell))).collect::<Vec<_>>());
}

fn note_left_out(canvas: &mut Canvas, cells: usize) {
    if cells > MOST_SERIES {
        canvas.note(&format!("Only the first {MOST_SERIES} of {cells} cells are drawn."));
    }
}

/// A log scale of chances, from the least that is above 0.
fn chances(values: &[f64]) -> AxisScale {
    let mut ruler = AxisScale::new(values, Unit::Percent, Some(Scale::Log));
    ruler.ticks.iter_mut().for_each(|(value, text)| *text = show(*value));
    ruler
}

/// An open end runs to the edge.
fn ends(estimate: &Estimate) -> [f64; 2] {
    [estimate.low.unwrap_or(f64::NEG_INFINITY), estimate.high.unwrap_or(f64::INFINITY)]
}

fn bar(canvas: &mut Canvas, frame: &Frame, series: usize, x: f64, ends: [f64; 2]) {
    canvas.line(ends.map(|end| frame.at(x, end)), colour(series), 1.5);
}

/// The chance in each cell, if they differ in one key whose values are numbers.
fn over_the_sweep(canvas: &mut Canvas, chances: &[Chance], y: &AxisScale) -> Option<()> {
    let first = &chances[0].cell;
    let varied: Vec<usize> = (0..first.len())
        .filter(|&axis| chances.iter().any(|chance| chance.cell[axis] != first[axis]))
        .collect();
    let [axis] = varied[..] else { return None };
    let swept = chances.iter().map(|chance| quantity(&first[axis].0, &chance.cell[axis].1));
    let (values, units): (Vec<f64>, Vec<Unit>) = swept.collect::<Option<_>>()?;
    let (x, x_title) = (AxisScale::swept(&values, units[0], None), capitalized(&axis_name(&first[axis].0)));
    canvas.panel((&x, &x_title), (y, "Chance of the event"), |canvas, frame| {
        (0..)
            .zip(chances)
            .for_each(|(series, chance)| _ = mark(canvas, frame, series, values[series], chance));
    });
    Some(())
}

/// Draws the chance of the event, or its upper bound, and says where.
fn mark(canvas: &mut Canvas, frame: &Frame, series: usize, x: f64, chance: &Chance) -> Point {
    let place = frame.at(x, if chance.probability > 0.0 { chance.probability } else { chance.high });
    bar(canvas, frame, series, x, [chance.low, chance.high]);
    canvas.marker(series, place, chance.probability == 0.0);
    place
}

pub fn tail_svg(event: &str, all: &[Chance]) -> String {
    let drawn = &all[..all.len().min(MOST_SERIES)];
    // Cells whose event is rare may have a tail of the score, and the others one of the metric.
    let usual =
        &drawn.iter().max_by_key(|chance| chance.tail.metric.is_none()).expect("there is a cell").tail;
    let points = |chance: &Chance| {
        if chance.tail.metric == usual.metric { chance.tail.points.clone() } else { Vec::new() }
    };
    let xs: Vec<f64> = drawn.iter().flat_map(points).map(|(x, _)| x).chain(usual.event_at).collect();
    let ys = drawn.iter().flat_map(points).map(|(_, chance)| chance.value);
    let ys: Vec<f64> = ys
        .chain(drawn.iter().flat_map(|chance| [chance.low, chance.high, chance.high / 2.0]))
        .chain([1.0])
        .collect();
    let (x, y) = (
        AxisScale::new(&xs, usual.metric.as_ref().map_or(Unit::Plain, Unit::of), Some(Scale::Linear)),
        chances(&ys),
    );
    let x_title =
        usual.metric.map_or("The protocol's score".into(), |metric| capitalized(&label(metric.words)));
    let y_title = if usual.is_upper { "Chance of so much or more" } else { "Chance of so little or less" };
    svg(&format!("The chance of {}", label(event)), |canvas| {
        legend(canvas, drawn.iter().map(|chance| &chance.cell[..]));
        over_the_sweep(canvas, drawn, &y);
        canvas.panel((&x, &x_title), (&y, y_title), |canvas, frame| {
            for (series, chance) in drawn.iter().enumerate() {
                let points = points(chance);
                let end =
                    |side: usize| points.iter().map(move |(x, chance)| frame.at(*x, ends(chance)[side]));
                canvas.area(end(0).chain(end(1).rev()), colour(series), 0.18);
                canvas.line(points.iter().map(|(x, chance)| frame.at(*x, chance.value)), colour(series), 2.0);
                let place = mark(canvas, frame, series, usual.event_at.unwrap_or(f64::INFINITY), chance);
                if let [_] = drawn {
                    let text = if chance.probability > 0.0 {
                        show(chance.probability)
                    } else {
                        format!("at most {}", show(chance.high))
                    };
                    // The label goes above the line where that falls away, and else below it.
                    let is_right = place.0 < frame.left.midpoint(frame.right);
                    let (style, aside) =
                        if is_right { (TextStyle::PANEL, 10.0) } else { (TextStyle::PANEL.right(), -10.0) };
                    let drop = if is_right == usual.is_upper { -12.0 } else { 12.0 };
                    canvas.text(&text, (place.0 + aside, (place.1 + drop).min(frame.bottom - 8.0)), style);
                }
            }
        });
        canvas.note("The marker is the event itself, and is hollow for an upper bound. Bands and bars are 95% intervals.");
        note_left_out(canvas, all.len());
    })
}

fn statistic(curve: &Curve) -> String {
    let (words, unit) = (label(curve.metric.words), Unit::of(&curve.metric));
    let Some((below, above)) = curve.share else {
        return format!("{} {words}", if curve.metric.kind == Kind::Flag { "Share of" } else { "Mean" });
    };
    let cuts = [("below", below), ("above", above)]
        .into_iter()
        .filter_map(|(side, cut)| Some(format!("{side} {}", unit.show(cut?))));
    format!("Share of {}s with {words} {}", curve.over.noun(), cuts.collect::<Vec<_>>().join(" or "))
}

pub fn crossing_svg(key: &str, all: &[Threshold]) -> String {
    let (drawn, first) = (&all[..all.len().min(MOST_SERIES)], &all[0]);
    let title = format!("Where the expectations stop holding, as {} varies", axis_name(key));
    let Some(usual) = drawn.iter().find_map(|threshold| threshold.curve.as_ref()) else {
        return svg(&title, |canvas| canvas.note("The budget did not pay for a single value."));
    };
    let is_alike = |curve: &&Curve| (curve.metric, curve.share) == (usual.metric, usual.share);
    let curves = || {
        drawn
            .iter()
            .enumerate()
            .filter_map(|(series, one)| Some((series, one.curve.as_ref().filter(is_alike)?)))
    };
    let values = curves().flat_map(|(_, curve)| {
        curve.points.iter().map(|(_, estimate)| estimate.value).chain(curve.bounds.clone())
    });
    let (values, bound): (Vec<f64>, _) = (values.collect(), usual.bounds.first().copied().unwrap_or(1.0));
    let y = match usual.share {
        Some(_) if bound > 0.0 && bound < 0.05 => chances(&[&values[..], &[bound / 10.0]].concat()),
        Some(_) => AxisScale::new(&values, Unit::Percent, None),
        None => {
            let (least, most) = crate::view::range(values.iter().copied()).unwrap_or((0.0, 1.0));
            AxisScale::linear(least, most, Unit::of(&usual.metric), false)
        }
    };
    let ((unit, suffix), (from, to)) = (unit_of(key, first), first.range);
    let x = if first.is_log {
        AxisScale::new(&[from, to], unit, Some(Scale::Log))
    } else {
        AxisScale::linear(from, to, unit, first.is_stepped)
    };
    let x_title = capitalized(&axis_name(key))
        + &if suffix.is_empty() { String::new() } else { format!(" ({})", label(suffix)) };
    svg(&title, |canvas| {
        canvas.note(&statistic(usual));
        legend(canvas, drawn.iter().map(|threshold| &threshold.cell[..]));
        let y_title = if usual.share.is_some() || usual.metric.kind == Kind::Flag { "Share" } else { "Mean" };
        canvas.panel((&x, &x_title), (&y, y_title), |canvas, frame| {
            for (series, threshold) in drawn.iter().enumerate() {
                for crossing in &threshold.crossings {
                    let (left, right) = (frame.at(crossing.low, 0.0).0, frame.at(crossing.high, 0.0).0);
                    canvas.rectangle(
                        (left, frame.top),
                        (right.max(left + 1.5), frame.bottom),
                        colour(series),
                        0.25,
                    );
                    if let ([_], [_]) = (drawn, &threshold.crossings[..]) {
                        let text = unit.span(crossing.low, crossing.high);
                        let half = TextStyle::PANEL.width(&text) / 2.0;
                        let middle = ((left + right) / 2.0).min(frame.right - half).max(frame.left + half);
                        canvas.text(&text, (middle, frame.top - 10.0), TextStyle::PANEL.centred());
                    }
                }
            }
            for (series, curve) in curves() {
                for &bound in &curve.bounds {
                    canvas.line([f64::NEG_INFINITY, f64::INFINITY].map(|x| frame.at(x, bound)), INK, 1.2);
                }
                for (x, estimate) in &curve.points {
                    bar(canvas, frame, series, *x, ends(estimate));
                    canvas.disc(frame.at(*x, estimate.value), 2.8, colour(series));
                }
            }
        });
        canvas.note("Each point is a value that was tested, with its 95% interval.");
        canvas.note("The black line is the bound, and the shaded band holds the crossing.");
        note_left_out(canvas, all.len());
    })
}
