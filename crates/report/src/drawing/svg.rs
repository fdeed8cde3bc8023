//! A drawing as SVG. Text stays text.

use plotters::{
    prelude::{Color, DrawingBackend, FontDesc, FontFamily, FontStyle, FontTransform, RGBColor, SVGBackend},
    style::text_anchor::{HPos, Pos, VPos},
};
use quick_xml::escape::escape;

use super::{Align, Colour, Drawing, Point, Shape, Stroke};

/// Plotters places things on whole units, which makes curves jagged unless a unit is much less than a pixel.
const UNITS_PER_PIXEL: f64 = 10.0;
/// Plotters divides every font size by this.
const FONT_SHRINK: f64 = 1.24;
/// These three have the letter widths that a `TextStyle` reckons with.
const FONT: &str = "Helvetica, Arial, Liberation Sans, sans-serif";
/// Plotters writes these on every shape, though they are SVG's defaults. They would be a third of the file.
const NEEDLESS: [&str; 5] = [
    "\n",
    r#" opacity="1""#,
    r#" stroke="none" stroke-width="1""#,
    r#" text-anchor="start""#,
    r#" font-family="inherit""#,
];

impl Drawing {
    pub fn svg(&self) -> String {
        let ((width, height), (across, down), title) = (self.size, units(self.size), escape(&self.title));
        let mut svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {across} {down}" role="img" stroke-linejoin="round" font-family="{FONT}"><title>{title}</title><rect width="{across}" height="{down}" fill="#FFFFFF"/>"##
        );
        for run in self.shapes.chunk_by(|a, b| dashes(a) == dashes(b)) {
            let lengths: Vec<String> =
                dashes(&run[0]).iter().map(|dash| length((*dash).into()).to_string()).collect();
            svg += &match lengths.join(" ") {
                lengths if lengths.is_empty() => elements(run),
                lengths => format!(r#"<g stroke-dasharray="{lengths}">{}</g>"#, elements(run)),
            };
        }
        for (at, tip) in &self.tips {
            let ((x, y), radius, tip) = (units(*at), length(7.0), escape(tip));
            svg += &format!(
                r#"<circle cx="{x}" cy="{y}" r="{radius}" opacity="0"><title>{tip}</title></circle>"#
            );
        }
        svg.replace("><", ">\n<") + "\n</svg>\n"
    }
}

fn dashes(shape: &Shape) -> &[u8] {
    if let Shape::Line(_, stroke) = shape { stroke.dashes } else { &[] }
}

/// The shapes, without a document around them.
fn elements(shapes: &[Shape]) -> String {
    let mut document = String::new();
    let mut backend = SVGBackend::with_string(&mut document, (0, 0));
    shapes.iter().for_each(|shape| draw(&mut backend, shape));
    drop(backend);
    let inside = document.split_once('\n').and_then(|(_, rest)| rest.trim_end().strip_suffix("</svg>"));
    NEEDLESS.iter().fold(inside.unwrap_or_default().to_owned(), |text, needless| text.replace(needless, ""))
}

fn draw(backend: &mut SVGBackend, shape: &Shape) {
    let pen = |stroke: &Stroke| rgb(stroke.colour).stroke_width(length(stroke.width));
    let drawn = match shape {
        Shape::Line(points, stroke) => backend.draw_path(points.iter().copied().map(units), &pen(stroke)),
        Shape::Area(points, colour, opacity) => {
            backend.fill_polygon(points.iter().copied().map(units), &rgb(*colour).mix(*opacity))
        }
        Shape::Disc(centre, radius, colour) => {
            backend.draw_circle(units(*centre), length(*radius), &rgb(*colour), true)
        }
        Shape::Ring(centre, radius, stroke) => {
            backend.draw_circle(units(*centre), length(*radius), &pen(stroke), false)
        }
        Shape::Text(text, at, pen) => {
            let weight = if pen.bold { FontStyle::Bold } else { FontStyle::Normal };
            let font =
                FontDesc::new(FontFamily::Name("inherit"), pen.size * UNITS_PER_PIXEL * FONT_SHRINK, weight);
            let font =
                font.transform(if pen.upright { FontTransform::Rotate270 } else { FontTransform::None });
            let side = match pen.align {
                Align::Left => HPos::Left,
                Align::Centre => HPos::Center,
                Align::Right => HPos::Right,
            };
            backend.draw_text(
                text,
                &font.color(&rgb(pen.colour)).pos(Pos::new(side, VPos::Center)),
                units(*at),
            )
        }
    };
    drawn.expect("drawing to memory does not fail");
}

fn rgb(colour: Colour) -> RGBColor {
    let [red, green, blue] = colour.parts();
    RGBColor(red, green, blue)
}

fn units((x, y): Point) -> (i32, i32) {
    ((x * UNITS_PER_PIXEL).round() as i32, (y * UNITS_PER_PIXEL).round() as i32)
}

fn length(pixels: f64) -> u32 {
    (pixels * UNITS_PER_PIXEL).round() as u32
}
