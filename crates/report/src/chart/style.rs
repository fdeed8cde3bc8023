//! Colours and markers. A series has both, so that it can be told apart in grey print too.

use std::f64::consts::TAU;

use plotters::style::RGBColor;

use super::canvas::{Canvas, MARGIN, PAPER, Pen, Point, WIDTH};

/// Okabe and Ito's colours for colour-blind readers without their yellow, then five of Paul Tol's muted ones.
const COLOURS: [u32; 12] = [
    0xd55e00, 0x0072b2, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000, 0x332288, 0x999933, 0x882255,
    0x44aa99, 0xaa4499,
];
pub const MOST_SERIES: usize = COLOURS.len();

fn rgb(hex: u32) -> RGBColor {
    RGBColor((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

pub fn colour(series: usize) -> RGBColor {
    rgb(COLOURS[series % MOST_SERIES])
}

/// From pale at 0 to dark at 1, falling steadily in lightness.
pub fn heat(share: f64) -> RGBColor {
    let stops = [0xfff5e1, 0xfdc470, 0xee7b22, 0xb53a0a, 0x5c1a0b].map(rgb);
    let place = share.clamp(0.0, 1.0) * (stops.len() - 1) as f64;
    let lower = (place as usize).min(stops.len() - 2);
    let (from, to, part) = (stops[lower], stops[lower + 1], place - lower as f64);
    let mix = |a: u8, b: u8| (f64::from(a) + (f64::from(b) - f64::from(a)) * part).round() as u8;
    RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
}

impl Canvas<'_> {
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

    /// Names the series, in as many columns as fit.
    pub fn legend(&mut self, series: &[(usize, String)]) {
        const SAMPLE: f64 = 28.0;
        let room = WIDTH - 2.0 * MARGIN;
        let widest = Pen::LABEL.widest(series.iter().map(|(_, name)| name));
        let step = (SAMPLE + widest + 18.0).min(room);
        for row in series.chunks((room / step) as usize) {
            for (column, (index, name)) in row.iter().enumerate() {
                let (x, y) = (MARGIN + column as f64 * step, self.y + 13.0);
                self.line([(x, y), (x + 22.0, y)], colour(*index), 2.0);
                self.marker(*index, (x + 11.0, y), false);
                self.text(&Pen::LABEL.fit(name, step - SAMPLE), (x + SAMPLE, y), Pen::LABEL);
            }
            self.y += 19.0;
        }
        self.y += 4.0;
    }

    /// A strip of [`heat`] colours between two labels.
    pub fn heat_legend(&mut self, low: &str, high: &str) {
        let (left, y) = (MARGIN + Pen::LABEL.width(low) + 8.0, self.y + 13.0);
        self.text(low, (MARGIN, y), Pen::LABEL);
        for step in 0..32 {
            let x = left + f64::from(step) * 5.0;
            self.rectangle((x, y - 6.0), (x + 5.5, y + 6.0), heat(f64::from(step) / 31.0), 1.0);
        }
        self.text(high, (left + 168.0, y), Pen::LABEL);
        self.y += 24.0;
    }
}

/// Signs with their names, in rows below all that is on the page.
pub struct Key<'a, 'b> {
    canvas: &'a mut Canvas<'b>,
    x: f64,
}

impl<'a, 'b> Key<'a, 'b> {
    pub fn new(canvas: &'a mut Canvas<'b>) -> Self {
        canvas.y += 20.0;
        Self { canvas, x: MARGIN }
    }

    /// `sign` draws around a point, and is `width` wide.
    pub fn entry(&mut self, is_drawn: bool, name: &str, width: f64, sign: impl Fn(&mut Canvas, Point)) {
        let pen = Pen { size: 11.5, ..Pen::LABEL };
        if is_drawn {
            if self.x + width + 5.0 + pen.width(name) > WIDTH - MARGIN {
                (self.x, self.canvas.y) = (MARGIN, self.canvas.y + 18.0);
            }
            let y = self.canvas.y - 12.0;
            sign(self.canvas, (self.x + width / 2.0, y));
            self.canvas.text(name, (self.x + width + 5.0, y), pen);
            self.x += width + pen.width(name) + 16.0;
        }
    }
}
