//! A drawing as a PDF of one page, with its fonts embedded.

use std::collections::{BTreeMap, BTreeSet};

use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str, TextStr, types::LineJoinStyle};

use super::{
    Align, Colour, Drawing, Fonts, Point, Shape, Stroke, TextStyle,
    fonts::{Glyph, Subset},
};

/// In points: a column of the ACM's two-column formats, and a little less than the IEEE's.
const COLUMN: f32 = 240.0;
/// How far a Bézier curve's handles reach to make a quarter of a circle.
const KAPPA: f64 = 0.552_284_75;

struct Page<'a> {
    content: Content,
    fonts: &'a Fonts<'a>,
    subsets: BTreeMap<usize, Subset>,
    /// In percent.
    opacities: BTreeSet<u8>,
}

/// Refuses text that would not come out as written.
pub fn write(drawing: &Drawing, fonts: &Fonts) -> Result<Vec<u8>, String> {
    let scale = COLUMN / drawing.size.0 as f32;
    let height = drawing.size.1 as f32 * scale;
    let mut page =
        Page { content: Content::new(), fonts, subsets: BTreeMap::new(), opacities: BTreeSet::new() };
    page.content.transform([scale, 0.0, 0.0, -scale, 0.0, height]).set_line_join(LineJoinStyle::RoundJoin);
    drawing.shapes.iter().try_for_each(|shape| page.draw(shape))?;

    let [catalogue, pages, only_page, content, about] = [1, 2, 3, 4, 5].map(Ref::new);
    let font_id = |font: usize| 10 * (font as i32 + 1);
    let mut pdf = Pdf::new();
    // pdfLaTeX warns of anything past 1.5, but a font of the user's may be OpenType, which needs 1.6.
    pdf.set_version(1, if page.subsets.contains_key(&Fonts::USERS) { 6 } else { 5 });
    pdf.catalog(catalogue).pages(pages);
    pdf.pages(pages).kids([only_page]).count(1);
    pdf.document_info(about).title(TextStr(&drawing.title));
    {
        let mut entry = pdf.page(only_page);
        entry.parent(pages).media_box(Rect::new(0.0, 0.0, COLUMN, height)).contents(content);
        let mut resources = entry.resources();
        let mut names = resources.fonts();
        for font in page.subsets.keys() {
            names.pair(Name(font_name(*font).as_bytes()), Ref::new(font_id(*font)));
        }
        drop(names);
        let mut states = resources.ext_g_states();
        for percent in &page.opacities {
            let mut state = states.insert(Name(opacity_name(*percent).as_bytes())).dict();
            state.pair(Name(b"ca"), f32::from(*percent) / 100.0);
        }
    }
    pdf.stream(content, &page.content.finish());
    page.subsets
        .iter()
        .try_for_each(|(font, subset)| fonts.embed(*font, subset, &mut pdf, font_id(*font)))?;
    Ok(pdf.finish())
}

fn font_name(font: usize) -> String {
    format!("F{font}")
}

fn opacity_name(percent: u8) -> String {
    format!("O{percent}")
}

/// Scripts that run from right to left, or whose letters join or change places: Hebrew to Myanmar, Khmer,
/// Mongolian, and the presentation forms. Setting their glyphs one after another would garble them.
fn needs_shaping(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{109f}' | '\u{1780}'..='\u{18af}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}

impl Page<'_> {
    fn draw(&mut self, shape: &Shape) -> Result<(), String> {
        self.content.save_state();
        match shape {
            Shape::Line(points, stroke) => _ = self.pen(stroke).path(points).stroke(),
            Shape::Area(points, colour, opacity) => {
                _ = self.fill(*colour, *opacity).path(points).fill_nonzero()
            }
            Shape::Disc(at, radius, colour) => {
                _ = self.fill(*colour, 1.0).circle(*at, *radius).fill_nonzero()
            }
            Shape::Ring(at, radius, stroke) => _ = self.pen(stroke).circle(*at, *radius).stroke(),
            Shape::Text(text, at, pen) => self.fill(pen.colour, 1.0).text(text, *at, *pen)?,
        }
        self.content.restore_state();
        Ok(())
    }

    fn pen(&mut self, stroke: &Stroke) -> &mut Self {
        let [red, green, blue] = shares(stroke.colour);
        self.content.set_stroke_rgb(red, green, blue).set_line_width(stroke.width as f32);
        self.content.set_dash_pattern(stroke.dashes.iter().copied().map(f32::from), 0.0);
        self
    }

    fn fill(&mut self, colour: Colour, opacity: f64) -> &mut Self {
        let ([red, green, blue], percent) = (shares(colour), (opacity * 100.0).round() as u8);
        self.content.set_fill_rgb(red, green, blue);
        if percent < 100 {
            self.opacities.insert(percent);
            self.content.set_parameters(Name(opacity_name(percent).as_bytes()));
        }
        self
    }

    fn path(&mut self, points: &[Point]) -> &mut Content {
        for (index, &(x, y)) in points.iter().enumerate() {
            let step = if index == 0 { Content::move_to } else { Content::line_to };
            step(&mut self.content, x as f32, y as f32);
        }
        &mut self.content
    }

    fn circle(&mut self, (x, y): Point, radius: f64) -> &mut Content {
        self.content.move_to((x + radius) as f32, y as f32);
        for (cos, sin) in [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)] {
            let turned = |(u, v): Point| {
                ((x + radius * (u * cos - v * sin)) as f32, (y + radius * (u * sin + v * cos)) as f32)
            };
            let [a, b, c] = [(1.0, KAPPA), (KAPPA, 1.0), (0.0, 1.0)].map(turned);
            self.content.cubic_to(a.0, a.1, b.0, b.1, c.0, c.1);
        }
        self.content.close_path()
    }

    /// Text that is wider than the room which was kept for it is squeezed into that.
    fn text(&mut self, text: &str, (x, y): Point, pen: TextStyle) -> Result<(), String> {
        let glyph = |letter: char| match self.fonts.glyph(letter, pen.bold) {
            _ if needs_shaping(letter) => {
                Err(format!("`{text}` is in a script that faultgap cannot typeset"))
            }
            Some(glyph) => Ok(glyph),
            None => Err(format!("no font has the `{letter}` (U+{:04X}) of `{text}`", u32::from(letter))),
        };
        let glyphs: Vec<Glyph> = text.chars().map(glyph).collect::<Result<_, _>>()?;
        let natural = glyphs.iter().map(|glyph| glyph.advance).sum::<f32>() * pen.size as f32;
        let width = natural.min(pen.width(text) as f32);
        let squeeze = if width < natural { width / natural } else { 1.0 };
        let back = match pen.align {
            Align::Left => 0.0,
            Align::Centre => width / 2.0,
            Align::Right => width,
        };
        let (x, y, to_baseline) = (x as f32, y as f32, pen.size as f32 * 0.27);
        self.content.begin_text().set_text_matrix(match pen.upright {
            true => [0.0, -squeeze, -1.0, 0.0, x + to_baseline, y + back],
            false => [squeeze, 0.0, 0.0, -1.0, x - back, y + to_baseline],
        });
        for run in glyphs.chunk_by(|a, b| a.font == b.font) {
            let subset = self.subsets.entry(run[0].font).or_default();
            let bytes: Vec<u8> = run.iter().flat_map(|glyph| subset.add(*glyph)).collect();
            self.content.set_font(Name(font_name(run[0].font).as_bytes()), pen.size as f32).show(Str(&bytes));
        }
        self.content.end_text();
        Ok(())
    }
}

fn shares(colour: Colour) -> [f32; 3] {
    colour.parts().map(|part| f32::from(part) / 255.0)
}
