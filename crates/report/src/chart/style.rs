//! Colours and markers. A series has both, so that it can be told apart in grey print too.

use std::f64::consts::TAU;

use super::canvas::{Canvas, Colour, MARGIN, PAPER, Point, Stroke, TextStyle};

/// Okabe and Ito's colours for colour-blind readers without their yellow, then five of Paul Tol's muted ones.
const COLOURS: [u32; 12] = [
    0xd55e00, 0x0072b2, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000, 0x332288, 0x999933, 0x882255,
    0x44aa99, 0xaa4499,
];
pub const MOST_SERIES: usize = COLOURS.len();

pub fn colour(series: usize) -> Colour {
    Colour(COLOURS[series % MOST_SERIES])
}

/// From pale at 0 to dark at 1, falling steadily in lightness.
pub fn heat(share: f64) -> Colour {
    let stops = [0xfff5e1, 0xfdc470, 0xee7b22, 0xb53a0a, 0x5c1a0b].map(|stop| Colour(stop).parts());
    let place = share.clamp(0.0, 1.0) * (stops.len() - 1) as f64;
    let lower = (place as usize).min(stops.len() - 2);
    let (from, to, part) =
        (stops[lower].map(f64::from), stops[lower + 1].map(f64::from), place - lower as f64);
    let mix = |at: usize| (from[at] + (to[at] - from[at]) * part).round() as u32;
    Colour(mix(0) << 16 | mix(1) << 8 | mix(2))
}

impl Canvas {
    pub fn marker(&mut self, series: usize, at: Point, hollow: bool) {
        // Corners, the turn of the first from straight up, the radius, and the radius between corners.
        let (corners, turn, radius, waist) = match series % 6 {
            0 => (0, 0.0, 4.0, None),
            1 => (4, 0.125, 5.0, None),
            2 => (3, 0.0, 5.6, None),
            3 => (4, 0.0, 5.2, None),
            4 => (3, 0.5, 5.6, None),
            _ => (10, 0.0, 6.2, Some(3.0)),
        };
        for (scale, fill) in [(1.0, colour(series))].into_iter().chain(hollow.then_some((0.58, PAPER))) {
            let corner = |index: u32| {
                let angle = (turn + f64::from(index) / f64::from(corners)) * TAU;
                let reach = scale * waist.filter(|_| index % 2 == 1).unwrap_or(radius);
                (at.0 + reach * angle.sin(), at.1 - reach * angle.cos())
            };
            match corners {
                0 => self.disc(at, radius * scale, fill),
                _ => self.area((0..corners).map(corner), fill, 1.0),
            }
        }
    }

    /// Names the series.
    pub fn legend(&mut self, series: &[(usize, String)]) {
        let mut key = Legend::new(self, TextStyle::LABEL);
        for (index, name) in series {
            key.entry(true, name, 22.0, |canvas, (x, y)| {
                canvas.line([(x - 11.0, y), (x + 11.0, y)], colour(*index), 2.0);
                canvas.marker(*index, (x, y), false);
            });
        }
    }

    /// A strip of [`heat`] colours between two labels.
    pub fn heat_legend(&mut self, low: &str, high: &str) {
        let (left, y) = (MARGIN + TextStyle::LABEL.width(low) + 8.0, self.y + 13.0);
        self.text(low, (MARGIN, y), TextStyle::LABEL);
        let each = ((self.width - MARGIN - TextStyle::LABEL.width(high) - 8.0 - left) / 32.0).min(5.0);
        for step in 0..32 {
            let x = left + f64::from(step) * each;
            self.rectangle((x, y - 6.0), (x + each + 0.5, y + 6.0), heat(f64::from(step) / 31.0), 1.0);
        }
        self.text(high, (left + 32.0 * each + 8.0, y), TextStyle::LABEL);
        self.y += 24.0;
    }
}

/// Signs with their names, in rows below all that is on the page.
pub struct Legend<'a> {
    canvas: &'a mut Canvas,
    style: TextStyle,
    /// Where the last row is free from.
    x: f64,
}

impl<'a> Legend<'a> {
    pub fn new(canvas: &'a mut Canvas, style: TextStyle) -> Self {
        Self { canvas, style, x: f64::INFINITY }
    }

    pub fn small(canvas: &'a mut Canvas) -> Self {
        Self::new(canvas, TextStyle { size: 11.5, ..TextStyle::LABEL })
    }

    /// `sign` draws around a point, and is `width` wide.
    pub fn entry(&mut self, is_drawn: bool, name: &str, width: f64, sign: impl Fn(&mut Canvas, Point)) {
        let (style, right) = (self.style, self.canvas.width - MARGIN);
        let lines = style.lines(name, right - MARGIN - width - 6.0, 3);
        for (index, line) in lines.iter().enumerate().filter(|_| is_drawn) {
            if lines.len() > 1 || self.x + width + 6.0 + style.width(line) > right {
                (self.x, self.canvas.y) = (MARGIN, self.canvas.y + style.size * 1.5);
            }
            let y = self.canvas.y - 7.0;
            if index == 0 {
                sign(self.canvas, (self.x + width / 2.0, y));
            }
            self.canvas.text(line, (self.x + width + 6.0, y), style);
            self.x += if lines.len() > 1 { right } else { width + style.width(line) + 18.0 };
        }
    }

    pub fn line(&mut self, name: &str, stroke: Stroke) {
        self.entry(true, name, 22.0, |canvas, (x, y)| canvas.stroke([(x - 11.0, y), (x + 11.0, y)], stroke));
    }
}
