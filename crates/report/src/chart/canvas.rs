//! Shapes and text on an SVG page, in CSS pixels.

use plotters::{
    prelude::{Color, DrawingBackend, FontDesc, FontFamily, FontStyle, FontTransform, RGBColor, SVGBackend},
    style::text_anchor::{HPos, Pos, VPos},
};
use unicode_width::UnicodeWidthChar;

pub const WIDTH: f64 = 640.0;
pub const MARGIN: f64 = 12.0;
/// Plotters places things on whole units, which makes curves jagged unless a unit is much less than a pixel.
const UNITS_PER_PIXEL: f64 = 10.0;
/// Plotters divides every font size by this.
const FONT_SHRINK: f64 = 1.24;
/// These three have the same letter widths, which lets text be laid out without reading any font.
const FONT: &str = "Helvetica, Arial, Liberation Sans, sans-serif";

pub const INK: RGBColor = RGBColor(0x1c, 0x21, 0x28);
pub const SOFT: RGBColor = RGBColor(0x57, 0x60, 0x6a);
pub const GRID: RGBColor = RGBColor(0xe3, 0xe7, 0xeb);
pub const LINK: RGBColor = RGBColor(0xb4, 0xbc, 0xc4);
pub const UNCHANGED: RGBColor = RGBColor(0xc9, 0xd6, 0xe2);
pub const PAPER: RGBColor = RGBColor(0xff, 0xff, 0xff);

pub type Point = (f64, f64);

#[derive(Clone, Copy)]
pub struct Pen {
    pub size: f64,
    pub colour: RGBColor,
    pub bold: bool,
    pub align: HPos,
    pub upright: bool,
}

impl Pen {
    pub const LABEL: Self = Self { size: 13.0, colour: INK, bold: false, align: HPos::Left, upright: false };
    pub const NOTE: Self = Self { size: 12.5, colour: SOFT, ..Self::LABEL };
    pub const PANEL: Self = Self { bold: true, ..Self::LABEL };
    pub const TITLE: Self = Self { size: 17.0, ..Self::PANEL };

    pub fn centred(self) -> Self {
        Self { align: HPos::Center, ..self }
    }

    pub fn right(self) -> Self {
        Self { align: HPos::Right, ..self }
    }

    /// A little more than the text will take.
    pub fn width(self, text: &str) -> f64 {
        let ems = |c: char| match c {
            'i' | 'j' | 'l' | '\'' | '|' => 0.24,
            ' ' | '.' | ',' | ':' | ';' | '!' | '/' | 'f' | 't' | 'I' | '[' | ']' => 0.29,
            'r' | '(' | ')' | '-' | '{' | '}' | '"' => 0.35,
            'm' | 'M' | '%' => 0.89,
            'W' | '@' | '…' => 1.02,
            'A'..='Z' | 'w' | '&' => 0.76,
            _ if c.is_ascii() => 0.57,
            _ => [0.0, 0.8, 1.3][c.width().unwrap_or(1).min(2)],
        };
        text.chars().map(ems).sum::<f64>() * self.size * if self.bold { 1.12 } else { 1.0 }
    }

    pub fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> f64 {
        texts.into_iter().map(|text| self.width(text)).fold(0.0, f64::max)
    }

    /// `text`, with its middle left out if it is wider than `room`. Labels tend to differ at their ends.
    pub fn fit(self, text: &str, room: f64) -> String {
        let letters: Vec<char> = text.chars().collect();
        let keeping = |kept: usize| -> String {
            letters[..kept.div_ceil(2)]
                .iter()
                .chain(&['…'])
                .chain(&letters[letters.len() - kept / 2..])
                .collect()
        };
        match self.width(text) <= room {
            true => text.to_owned(),
            false => (0..letters.len())
                .map(keeping)
                .take_while(|cut| self.width(cut) <= room)
                .last()
                .unwrap_or_default(),
        }
    }

    pub fn wrap(self, text: &str, room: f64) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            match lines.last_mut() {
                Some(line) if self.width(line) + self.width(" ") + self.width(word) <= room => {
                    line.extend([" ", word])
                }
                _ => lines.push(self.fit(word, room)),
            }
        }
        lines
    }
}

pub struct Canvas<'a> {
    backend: SVGBackend<'a>,
    /// How far down the page has been filled.
    pub y: f64,
}

/// An SVG file as tall as its title and what `paint` puts below it.
pub fn page(title: &str, paint: impl FnOnce(&mut Canvas)) -> String {
    let mut drawn = String::new();
    let mut canvas = Canvas { backend: SVGBackend::with_string(&mut drawn, (0, 0)), y: MARGIN };
    canvas.paragraph(title, Pen::TITLE);
    paint(&mut canvas);
    let height = (canvas.y + MARGIN).ceil();
    drop(canvas);
    // The height is known only now, so the opening tag is replaced.
    let body = drawn.split_once('\n').map_or("", |(_, body)| body);
    let (across, down) = units((WIDTH, height));
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {across} {down}\" \
         role=\"img\" stroke-linejoin=\"round\">\n<title>{}</title>\n\
         <rect width=\"{across}\" height=\"{down}\" fill=\"#FFFFFF\"/>\n{body}",
        quick_xml::escape::escape(title),
    )
}

fn units((x, y): Point) -> (i32, i32) {
    ((x * UNITS_PER_PIXEL).round() as i32, (y * UNITS_PER_PIXEL).round() as i32)
}

fn length(pixels: f64) -> u32 {
    (pixels * UNITS_PER_PIXEL).round() as u32
}

fn drawn<E: std::fmt::Debug>(result: Result<(), E>) {
    result.expect("drawing to memory does not fail");
}

impl Canvas<'_> {
    /// `at` is halfway up the letters.
    pub fn text(&mut self, text: &str, at: Point, pen: Pen) {
        let weight = if pen.bold { FontStyle::Bold } else { FontStyle::Normal };
        let font = FontDesc::new(FontFamily::Name(FONT), pen.size * UNITS_PER_PIXEL * FONT_SHRINK, weight);
        let font = font.transform(if pen.upright { FontTransform::Rotate270 } else { FontTransform::None });
        if !text.is_empty() {
            drawn(self.backend.draw_text(
                text,
                &font.color(&pen.colour).pos(Pos::new(pen.align, VPos::Center)),
                units(at),
            ));
        }
    }

    /// Wrapped text below all that is there.
    pub fn paragraph(&mut self, text: &str, pen: Pen) {
        for line in pen.wrap(text, WIDTH - 2.0 * MARGIN) {
            self.text(&line, (MARGIN, self.y + pen.size * 0.7), pen);
            self.y += pen.size * 1.35;
        }
    }

    pub fn note(&mut self, text: &str) {
        self.paragraph(text, Pen::NOTE);
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Point>, colour: RGBColor, width: f64) {
        drawn(self.backend.draw_path(points.into_iter().map(units), &colour.stroke_width(length(width))));
    }

    pub fn area(&mut self, points: impl IntoIterator<Item = Point>, colour: RGBColor, opacity: f64) {
        drawn(self.backend.fill_polygon(points.into_iter().map(units), &colour.mix(opacity)));
    }

    pub fn rectangle(&mut self, a: Point, b: Point, colour: RGBColor, opacity: f64) {
        self.area([a, (b.0, a.1), b, (a.0, b.1)], colour, opacity);
    }

    pub fn disc(&mut self, centre: Point, radius: f64, colour: RGBColor) {
        drawn(self.backend.draw_circle(units(centre), length(radius), &colour, true));
    }

    pub fn ring(&mut self, centre: Point, radius: f64, colour: RGBColor, width: f64) {
        drawn(self.backend.draw_circle(
            units(centre),
            length(radius),
            &colour.stroke_width(length(width)),
            false,
        ));
    }
}

/// The places that labels have taken, so that no two overlap.
#[derive(Default)]
pub struct Taken(Vec<(Point, Point)>);

impl Taken {
    /// Takes the box of this size around `centre`, unless part of it is taken already.
    pub fn claim(&mut self, centre: Point, size: Point) -> bool {
        let apart = |(other, extent): &(Point, Point)| {
            (other.0 - centre.0).abs() * 2.0 >= extent.0 + size.0
                || (other.1 - centre.1).abs() * 2.0 >= extent.1 + size.1
        };
        let free = self.0.iter().all(apart);
        if free {
            self.block(centre, size);
        }
        free
    }

    pub fn block(&mut self, centre: Point, size: Point) {
        self.0.push((centre, size));
    }
}
