//! What a line chart draws over its data: the scenario's formulas, and fitted powers.

use std::collections::BTreeMap;

use faultgap_results::{CellSummary, Growth};
use faultgap_settings::Formula;

use super::{
    canvas::{Canvas, INK, Occupied, Point, Stroke, TextStyle},
    data::DataColumn,
    frame::Frame,
    plot::Plot,
    style::{Legend, colour},
};
use crate::words::{self, Unit};

const DASHES: [&[u8]; 3] = [&[7, 4], &[9, 3, 2, 3], &[3, 3]];
const DOTS: Stroke = Stroke { colour: INK, width: 1.3, dashes: &[1, 2] };
/// A power is drawn as this many straight pieces.
const PIECES: u32 = 32;

pub struct Overlays<'a> {
    plot: &'a Plot<'a>,
    x_of: &'a dyn Fn(&CellSummary) -> f64,
    /// By cell.
    fits: BTreeMap<usize, &'a Growth>,
}

impl<'a> Overlays<'a> {
    pub fn new(plot: &'a Plot<'a>, x_of: &'a dyn Fn(&CellSummary) -> f64) -> Self {
        let summary = plot.view.summary;
        let chart = summary.report.charts.iter().flatten().position(|chart| chart == plot.chart);
        let own = summary.growth.iter().filter(|fit| Some(fit.chart) == chart);
        Self {
            plot,
            x_of,
            fits: own.flat_map(|fit| fit.cells.iter().map(move |cell| (*cell, fit))).collect(),
        }
    }

    fn formulas(&self) -> impl Iterator<Item = (&'a Formula, Stroke)> + use<'a> {
        self.plot.chart.formulas.iter().zip(DASHES.map(|dashes| Stroke { colour: INK, width: 1.4, dashes }))
    }

    fn value(&self, formula: &Formula, cell: &CellSummary) -> Option<f64> {
        self.plot.view.summary.evaluate(self.plot.chart, formula, cell)
    }

    /// Those of the formulas, which the scale must take in.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.formulas()
            .flat_map(|(formula, _)| self.plot.cells().filter_map(|cell| self.value(formula, cell)))
    }

    /// Draws them in one panel, and gives the room that they take.
    pub fn draw(&self, canvas: &mut Canvas, frame: &Frame, cells: &[&CellSummary]) -> Occupied {
        let (mut cells, mut occupied) = (cells.to_vec(), Occupied::default());
        let series = |cell: &CellSummary| self.plot.series_of(cell);
        cells.sort_by(|a, b| series(a).cmp(&series(b)).then((self.x_of)(a).total_cmp(&(self.x_of)(b))));
        let lines: Vec<_> = cells.chunk_by(|a, b| series(a) == series(b)).collect();
        let mut draw = |points: &[Point], stroke| {
            canvas.stroke(points.iter().copied(), stroke);
            occupied.block_line(points);
        };
        for (formula, stroke) in self.formulas() {
            let place = |cell: &&CellSummary| Some(frame.at((self.x_of)(cell), self.value(formula, cell)?));
            let curves: Vec<Vec<Point>> =
                lines.iter().map(|line| line.iter().filter_map(place).collect()).collect();
            // Where the series differ in what the formula reads, each has a curve of its own.
            match curves.iter().all(|curve| *curve == curves[0]) {
                true => curves.iter().take(1).for_each(|curve| draw(curve, stroke)),
                false => curves.iter().zip(&lines).for_each(|(curve, line)| {
                    draw(curve, Stroke { colour: colour(series(line[0])), ..stroke })
                }),
            }
        }
        for line in &lines {
            let fitted = line
                .iter()
                .filter(|cell| self.fits.get(&cell.cell).is_some_and(|fit| fit.fitted.contains(&cell.cell)));
            let (Some(first), Some(last)) = (fitted.clone().next(), fitted.clone().next_back()) else {
                continue;
            };
            let (least, most) = ((self.x_of)(first), (self.x_of)(last));
            let xs =
                (0..=PIECES).map(|piece| least * (most / least).powf(f64::from(piece) / f64::from(PIECES)));
            draw(&xs.filter_map(|x| Some(frame.at(x, self.power(first, x)?))).collect::<Vec<_>>(), DOTS);
        }
        occupied
    }

    /// The power that was fitted to the cell's line, at `x`.
    fn power(&self, cell: &CellSummary, x: f64) -> Option<f64> {
        let fit = self.fits.get(&cell.cell)?;
        Some(fit.factor? * x.powf(fit.exponent?.value)).filter(|value| value.is_finite())
    }

    /// Names them below the chart, and gives the canvas the chart's data with theirs.
    pub fn explain(&self, canvas: &mut Canvas) {
        let (plot, mut key) = (self.plot, Legend::new(canvas, TextStyle::LABEL));
        for (formula, stroke) in self.formulas() {
            let text = formula.to_string();
            key.line(&plot.view.label(&text).unwrap_or_else(|| words::label(&text)), stroke);
        }
        let lines = plot.cells().filter_map(|cell| Some((cell, *self.fits.get(&cell.cell)?)));
        let lines = lines.filter(|(cell, fit)| fit.cells[0] == cell.cell);
        let exponents = lines.filter_map(|(cell, fit)| Some((cell, Unit::Plain.estimate(fit.exponent?))));
        for (cell, exponent) in exponents.take(if plot.panels.len() == 1 { usize::MAX } else { 1 }) {
            let name = match plot.series {
                _ if plot.panels.len() > 1 => "fitted power".into(),
                Some(axis) => format!("{}: exponent {exponent}", axis.setting(axis.place(cell.cell))),
                None => format!("exponent {exponent}"),
            };
            key.line(&name, DOTS);
        }

        for (formula, _) in self.formulas() {
            let lacking = plot.cells().filter(|cell| self.value(formula, cell).is_none()).count();
            if lacking > 0 {
                let formula = words::label(&formula.to_string());
                canvas
                    .note(&format!("{formula} has no finite value in {}.", words::counted(lacking, "cell")));
            }
        }

        let mut columns: Vec<(String, DataColumn)> =
            vec![("x".into(), Box::new(|cell| Some((self.x_of)(cell))))];
        for (formula, _) in self.formulas() {
            columns.push((formula.to_string(), Box::new(move |cell| self.value(formula, cell))));
        }
        if plot.chart.fit {
            columns.push(("fit".into(), Box::new(|cell| self.power(cell, (self.x_of)(cell)))));
        }
        plot.statistic_data(canvas, &columns);
    }
}
