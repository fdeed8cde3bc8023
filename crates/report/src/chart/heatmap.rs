//! A statistic over two swept keys.

use faultgap_results::CellSummary;

use super::{
    canvas::{Canvas, Drawing, GRID, INK, MARGIN, PAPER, TextStyle},
    frame::TITLE_LINE,
    plot::Plot,
    style::heat,
};
use crate::view::{Axis, range};

const MOST_TILES_ACROSS: usize = 60;

/// An axis's values, in rising order if they are numbers.
struct HeatAxis<'a> {
    axis: &'a Axis<'a>,
    order: Vec<usize>,
}

impl<'a> HeatAxis<'a> {
    fn new(axis: &'a Axis<'a>) -> Self {
        let mut order = axis.in_order();
        order.truncate(MOST_TILES_ACROSS);
        Self { axis, order }
    }

    fn place(&self, cell: &CellSummary) -> Option<f64> {
        self.order.iter().position(|place| *place == self.axis.place(cell.cell)).map(|place| place as f64)
    }

    fn labels(&self) -> Vec<String> {
        self.order.iter().map(|place| self.axis.value(*place)).collect()
    }
}

pub fn draw(plot: &Plot) -> Drawing {
    let Some((across, up)) =
        plot.x.zip(plot.series).map(|(x, series)| (HeatAxis::new(x), HeatAxis::new(series)))
    else {
        return plot.page(&plot.name(), "A heat map needs two swept keys.", "", |_| {});
    };
    let values: Vec<f64> = plot.marks().filter_map(|mark| mark.value).collect();
    let axis_scale = plot.axis_scale(&values, [].into_iter());
    let (least, most) = range(values).unwrap_or_default();
    let (floor, ceiling) = (axis_scale.place(least), axis_scale.place(most));
    let shade = |value: f64| {
        if ceiling > floor { (axis_scale.place(value) - floor) / (ceiling - floor) } else { 0.0 }
    };
    let title = format!("{} and {}", plot.title(), up.axis.name);
    plot.page(&title, &plot.method(""), "Censoring hides the value of a grey tile.", |canvas| {
        canvas.heat_legend(&plot.unit().show(least), &axis_scale.title(&plot.unit().show(most)));
        for (name, cells) in plot.panel_names.iter().zip(&plot.panels) {
            canvas.y += 6.0;
            canvas.paragraph(name, TextStyle::PANEL);
            panel(canvas, plot, cells, (&across, &up), &shade);
        }
        plot.statistic_data(canvas, &[]);
        if [&across, &up].iter().any(|side| side.order.len() < side.axis.values.len()) {
            canvas.note(&format!("Only the first {MOST_TILES_ACROSS} values of a key are drawn."));
        }
    })
}

fn panel(
    canvas: &mut Canvas,
    plot: &Plot,
    cells: &[&CellSummary],
    (across, up): (&HeatAxis, &HeatAxis),
    shade: &dyn Fn(f64) -> f64,
) {
    let (columns, rows) = (across.labels(), up.labels());
    let gutter = TextStyle::NOTE.widest(&rows).min(canvas.width / 4.0);
    let height = (150.0 / rows.len() as f64).max(20.0).min(420.0 / rows.len() as f64);
    let title = TextStyle::LABEL.lines(&up.axis.title(), height * rows.len() as f64, 3);
    let (left, top) = (MARGIN + 10.0 + TITLE_LINE * title.len() as f64 + gutter, canvas.y + 4.0);
    let width = (canvas.width - MARGIN - 8.0 - left) / columns.len() as f64;
    let bottom = top + height * rows.len() as f64;
    for cell in cells {
        let (Some(column), Some(row), Some(mark)) = (across.place(cell), up.place(cell), plot.mark(cell))
        else {
            continue;
        };
        let (x, y) = (left + column * width, bottom - (row + 1.0) * height);
        let fill = mark.value.map_or(GRID, |value| heat(shade(value)));
        canvas.rectangle((x, y), (x + width - 1.0, y + height - 1.0), fill, 1.0);
        if width >= 12.0 && height >= 12.0 {
            canvas.tip((x + width / 2.0, y + height / 2.0), plot.tip(cell, plot.stat));
        }
        let dark = mark.value.is_some_and(|value| shade(value) > 0.62);
        let (text, style) = (
            mark.label(plot.unit()),
            TextStyle { colour: if dark { PAPER } else { INK }, ..TextStyle::NOTE.centred() },
        );
        if height >= 16.0 && style.width(&text) < width - 3.0 {
            canvas.text(&text, (x + width / 2.0, y + height / 2.0), style);
        }
    }
    for (row, label) in rows.iter().enumerate().step_by((16.0 / height).ceil() as usize) {
        let y = bottom - (row as f64 + 0.5) * height;
        canvas.text(&TextStyle::NOTE.fit(label, gutter), (left - 7.0, y), TextStyle::NOTE.right());
    }
    // Numbers can be thinned out, but a name that is left out cannot be guessed.
    let every = if across.axis.quantities.is_some() {
        ((TextStyle::NOTE.widest(&columns) + 6.0) / width).ceil()
    } else {
        1.0
    };
    for (column, label) in columns.iter().enumerate().step_by(every as usize) {
        let x = left + (column as f64 + 0.5) * width;
        let room = (width * every - 4.0).min(2.0 * (canvas.width - x));
        canvas.text(&TextStyle::NOTE.fit(label, room), (x, bottom + 11.0), TextStyle::NOTE.centred());
    }
    canvas.upright_title(&title, top, bottom);
    canvas.y = bottom + 22.0;
    canvas.axis_title(&plot.x_title(), left, canvas.width - MARGIN);
}
