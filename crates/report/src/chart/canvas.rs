//! A page that is filled from the top down, whatever format it will be written in.

use crate::drawing::Shape;
pub use crate::drawing::{Colour, Drawing, INK, Point, SOFT, Stroke, TextStyle};

pub const MARGIN: f64 = 12.0;

pub const GRID: Colour = Colour(0xe3e7eb);
pub const LINK: Colour = Colour(0xb4bcc4);
pub const UNCHANGED: Colour = Colour(0xc9d6e2);
pub const PAPER: Colour = Colour(0xffffff);

/// Where a picture will be seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Screen,
    Phone,
    /// A column of a paper, whose caption takes the title and the notes.
    Paper,
}

pub struct Canvas {
    medium: Medium,
    pub width: f64,
    /// How far down the page has been filled.
    pub y: f64,
    drawing: Drawing,
}

/// A picture as tall as its title and what `paint` puts below it.
pub fn page(medium: Medium, title: &str, paint: impl FnOnce(&mut Canvas)) -> Drawing {
    let width = if medium == Medium::Screen { 640.0 } else { 350.0 };
    let mut canvas = Canvas { medium, width, y: 0.0, drawing: Drawing::default() };
    if medium != Medium::Paper {
        canvas.y = MARGIN;
        canvas.paragraph(title, TextStyle::TITLE);
    }
    paint(&mut canvas);
    let size = (width, (canvas.y + if medium == Medium::Paper { 2.0 } else { MARGIN }).ceil());
    Drawing { title: title.to_owned(), size, ..canvas.drawing }
}

impl Canvas {
    pub fn is_narrow(&self) -> bool {
        self.medium != Medium::Screen
    }

    /// `at` is halfway up the letters.
    pub fn text(&mut self, text: &str, at: Point, style: TextStyle) {
        if !text.is_empty() {
            self.drawing.shapes.push(Shape::Text(text.to_owned(), at, style));
        }
    }

    /// Wrapped text below all that is there.
    pub fn paragraph(&mut self, text: &str, style: TextStyle) {
        for line in style.wrap(text, self.width - 2.0 * MARGIN) {
            self.text(&line, (MARGIN, self.y + style.size * 0.7), style);
            self.y += style.size * 1.35;
        }
    }

    pub fn note(&mut self, text: &str) {
        match self.medium {
            Medium::Paper => self.drawing.notes.push(text.to_owned()),
            Medium::Screen | Medium::Phone => self.paragraph(text, TextStyle::NOTE),
        }
    }

    /// What the reader is told on pointing at `at`.
    pub fn tip(&mut self, at: Point, text: String) {
        self.drawing.tips.push((at, text));
    }

    /// The numbers behind the picture. Only a paper gets them.
    pub fn data<Name: ToString>(
        &mut self,
        names: impl IntoIterator<Item = Name>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        if self.medium == Medium::Paper {
            let names = names.into_iter().map(|name| name.to_string()).collect();
            self.drawing.data = [names].into_iter().chain(rows).collect();
        }
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Point>, colour: Colour, width: f64) {
        self.stroke(points, Stroke { colour, width, dashes: &[] });
    }

    pub fn stroke(&mut self, points: impl IntoIterator<Item = Point>, stroke: Stroke) {
        self.drawing.shapes.push(Shape::Line(points.into_iter().collect(), stroke));
    }

    pub fn area(&mut self, points: impl IntoIterator<Item = Point>, colour: Colour, opacity: f64) {
        self.drawing.shapes.push(Shape::Area(points.into_iter().collect(), colour, opacity));
    }

    pub fn rectangle(&mut self, a: Point, b: Point, colour: Colour, opacity: f64) {
        self.area([a, (b.0, a.1), b, (a.0, b.1)], colour, opacity);
    }

    pub fn disc(&mut self, centre: Point, radius: f64, colour: Colour) {
        self.drawing.shapes.push(Shape::Disc(centre, radius, colour));
    }

    pub fn ring(&mut self, centre: Point, radius: f64, colour: Colour, width: f64) {
        self.drawing.shapes.push(Shape::Ring(centre, radius, Stroke { colour, width, dashes: &[] }));
    }
}

/// The places that labels have taken, so that no two overlap.
#[derive(Default)]
pub struct Occupied(Vec<(Point, Point)>);

impl Occupied {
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

    pub fn block_line(&mut self, points: &[Point]) {
        for &[from, to] in points.array_windows() {
            let steps = ((to.0 - from.0).hypot(to.1 - from.1) / 6.0).ceil();
            for part in (0..steps as u32).map(|step| f64::from(step) / steps) {
                self.block((from.0 + (to.0 - from.0) * part, from.1 + (to.1 - from.1) * part), (1.0, 1.0));
            }
        }
    }
}
