//! Panels with axes, in a grid that shares its scales.

use faultgap_results::{CellSummary, ChartKind};

use super::{
    canvas::{Canvas, GRID, MARGIN, Occupied, Point, SOFT, TextStyle},
    plot::Plot,
    scale::AxisScale,
};

const GAP: f64 = 22.0;
pub const TITLE_LINE: f64 = 16.0;
/// Room above a panel's top grid line, for a label or an arrow.
pub const HEADROOM: f64 = 22.0;

/// The plotting area of one panel.
pub struct Frame<'a> {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    pub x: &'a AxisScale,
    pub y: &'a AxisScale,
}

impl Frame<'_> {
    pub fn at(&self, x: f64, y: f64) -> Point {
        (
            self.left + self.x.place(x) * (self.right - self.left),
            self.bottom - self.y.place(y) * (self.bottom - self.top),
        )
    }
}

impl Canvas {
    /// The labels of a horizontal scale, as many as there is room for, the outer ones first.
    pub fn tick_labels(
        &mut self,
        axis_scale: &AxisScale,
        left: f64,
        right: f64,
        y: f64,
        occupied: &mut Occupied,
    ) {
        let widest = TextStyle::NOTE.widest(axis_scale.ticks.iter().map(|(_, label)| label));
        let evenly = (widest + 6.0) * (axis_scale.ticks.len() as f64 - 1.0) / (right - left);
        for (value, label) in axis_scale.ticks.iter().step_by(evenly.ceil().max(1.0) as usize) {
            let width = TextStyle::NOTE.width(label);
            let x = (left + axis_scale.place(*value) * (right - left)).min(self.width - 2.0 - width / 2.0);
            if occupied.claim((x, y), (width + 5.0, 14.0)) {
                self.text(label, (x, y), TextStyle::NOTE.centred());
            }
        }
    }

    /// Draws the plot's legend and panels, and has `paint` fill each with its cells. Each scale comes with its title.
    pub fn panels(
        &mut self,
        plot: &Plot,
        (x, x_title): (&AxisScale, &str),
        (y, y_title): (&AxisScale, &str),
        mut paint: impl FnMut(&mut Self, &Frame, &[&CellSummary]),
    ) {
        self.legend(&plot.legend());
        let (columns, height) = match (plot.panels.len(), self.is_narrow()) {
            (0 | 1, false) => (1, 250.0),
            (0 | 1, true) => (1, 170.0),
            _ if plot.chart.kind == ChartKind::Availability => (1, 100.0),
            (2, true) => (2, 150.0),
            (_, true) => (2, 105.0),
            (2, _) => (2, 220.0),
            (3, _) => (3, 190.0),
            (4, _) => (2, 130.0),
            _ => (3, 120.0),
        };
        let labels = TextStyle::NOTE.widest(y.ticks.iter().map(|(_, label)| label));
        let least_height = plot.panels.len().div_ceil(columns) as f64 * (height + HEADROOM + 20.0);
        let y_title = TextStyle::LABEL.lines(&plot.scaled(y, y_title), least_height, 3);
        let start = MARGIN + 10.0 + TITLE_LINE * y_title.len() as f64 + labels;
        let (end, first_top) = (self.width - MARGIN - 4.0, self.y);
        let width = (end - start + GAP) / columns as f64 - GAP;
        for (row, names) in plot.panel_names.chunks(columns).enumerate() {
            let titles: Vec<_> = names.iter().map(|name| TextStyle::PANEL.lines(name, width, 3)).collect();
            let lines = titles.iter().map(Vec::len).max().unwrap_or(0);
            self.y += if lines > 0 { 10.0 } else { 0.0 };
            let top = self.y + lines as f64 * 17.0 + HEADROOM;
            let mut occupied = Occupied::default();
            for (column, title) in titles.iter().enumerate() {
                let left = start + column as f64 * (width + GAP);
                let frame = Frame { left, right: left + width, top, bottom: top + height, x, y };
                for (line, text) in title.iter().enumerate() {
                    self.text(
                        text,
                        (left + width / 2.0, self.y + 9.0 + line as f64 * 17.0),
                        TextStyle::PANEL.centred(),
                    );
                }
                self.axes(&frame, column == 0, &mut occupied);
                paint(self, &frame, &plot.panels[row * columns + column]);
            }
            self.y = top + height + 28.0;
        }
        self.upright_title(&y_title, first_top, self.y);
        self.axis_title(&plot.scaled(x, x_title), start, end);
    }

    /// One panel that no plot is behind.
    pub fn panel(
        &mut self,
        (x, x_title): (&AxisScale, &str),
        (y, y_title): (&AxisScale, &str),
        paint: impl FnOnce(&mut Self, &Frame),
    ) {
        let left = MARGIN + 30.0 + TextStyle::NOTE.widest(y.ticks.iter().map(|(_, label)| label));
        let (top, right) = (self.y + HEADROOM, self.width - MARGIN - 8.0);
        let frame = Frame { left, right, top, bottom: top + 280.0, x, y };
        self.axes(&frame, true, &mut Occupied::default());
        paint(self, &frame);
        self.y = frame.bottom + 28.0;
        self.upright_title(&[y.title(y_title)], top - HEADROOM, self.y);
        self.axis_title(&x.title(x_title), left, right);
    }

    pub fn upright_title(&mut self, lines: &[String], top: f64, bottom: f64) {
        let style = TextStyle { upright: true, ..TextStyle::LABEL.centred() };
        for (index, line) in lines.iter().enumerate() {
            self.text(line, (MARGIN + 6.0 + TITLE_LINE * index as f64, top.midpoint(bottom)), style);
        }
    }

    /// In the middle of `left` and `right`, unless it needs more room.
    pub fn axis_title(&mut self, title: &str, left: f64, right: f64) {
        let (style, edge) = (TextStyle::LABEL.centred(), self.width - MARGIN);
        for line in style.lines(title, edge - MARGIN, 3) {
            self.text(
                &line,
                (left.midpoint(right).min(edge - style.width(&line) / 2.0), self.y + 8.0),
                style,
            );
            self.y += TITLE_LINE;
        }
        self.y += 4.0;
    }

    fn axes(&mut self, frame: &Frame, label_y: bool, occupied: &mut Occupied) {
        for (value, label) in &frame.y.ticks {
            let (_, y) = frame.at(0.0, *value);
            self.line([(frame.left, y), (frame.right, y)], GRID, 1.0);
            if label_y && occupied.claim((frame.left - 30.0, y), (1.0, 14.0)) {
                self.text(label, (frame.left - 7.0, y), TextStyle::NOTE.right());
            }
        }
        self.line([(frame.left, frame.bottom), (frame.right, frame.bottom)], SOFT, 1.0);
        for (value, _) in &frame.x.ticks {
            let (x, _) = frame.at(*value, 0.0);
            self.line([(x, frame.bottom), (x, frame.bottom + 5.0)], SOFT, 1.0);
        }
        self.tick_labels(frame.x, frame.left, frame.right, frame.bottom + 16.0, occupied);
    }
}
