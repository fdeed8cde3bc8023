//! A finished picture as plain shapes, and the file formats that set them. Lengths are CSS pixels, from the top left.

mod fonts;
pub mod pdf;
mod svg;
mod text_style;

use std::fmt;

pub use fonts::Fonts;
pub use text_style::{Align, TextStyle};

pub type Point = (f64, f64);

#[derive(Default)]
pub struct Drawing {
    pub title: String,
    pub size: Point,
    /// From back to front.
    pub shapes: Vec<Shape>,
    /// What the reader is told on pointing at a place.
    pub tips: Vec<(Point, String)>,
    /// For a paper, the notes that go in the caption and not in the picture.
    pub notes: Vec<String>,
    /// For a paper, the numbers that were drawn, below a row of names.
    pub data: Vec<Vec<String>>,
}

pub enum Shape {
    Line(Vec<Point>, Stroke),
    /// A polygon, with its opacity.
    Area(Vec<Point>, Colour, f64),
    /// A centre and a radius.
    Disc(Point, f64, Colour),
    Ring(Point, f64, Stroke),
    /// The point is halfway up the letters.
    Text(String, Point, TextStyle),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Stroke {
    pub colour: Colour,
    pub width: f64,
    /// Lengths of dashes and gaps in turn. Empty for a solid line.
    pub dashes: &'static [u8],
}

/// Red, green and blue, as in `0xd55e00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub u32);

pub const INK: Colour = Colour(0x1c2128);
pub const SOFT: Colour = Colour(0x57606a);

impl Colour {
    pub fn parts(self) -> [u8; 3] {
        let [_, parts @ ..] = self.0.to_be_bytes();
        parts
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "#{:06x}", self.0)
    }
}
