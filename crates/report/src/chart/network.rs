//! A network, coloured by which nodes a fault changed.

use faultgap_results::NetworkPicture;

use super::{
    canvas::{self, Canvas, Drawing, INK, LINK, MARGIN, Medium, Occupied, Point, SOFT, TextStyle, UNCHANGED},
    style::{Legend, colour},
};
use crate::{view::range, words};

const MOST_LABELS: usize = 150;
const TALLEST: f64 = 400.0;

/// The picture as an SVG file.
///
/// # Panics
/// Unless it [is consistent](NetworkPicture::is_consistent).
pub fn network_svg(picture: &NetworkPicture) -> String {
    draw(picture, None, Medium::Screen).svg()
}

pub fn absent(medium: Medium) -> Drawing {
    canvas::page(medium, "No network", |canvas| {
        canvas.note("This result holds no picture of its network: it had no fault, or is too large.");
    })
}

pub fn draw(picture: &NetworkPicture, heading: Option<&str>, medium: Medium) -> Drawing {
    let name = words::label(&picture.title);
    let plain = picture.changed.is_empty();
    let title =
        heading.map_or(if plain { name.clone() } else { "Where the fault spread".into() }, words::label);
    canvas::page(medium, &title, |canvas| {
        if name != title {
            canvas.note(&name);
        }
        if !plain {
            key(canvas, picture);
        }
        let places = fit(canvas, &picture.positions);
        let radius = (canvas.width / 9.0 / (places.len() as f64).sqrt()).clamp(1.2, 7.0);
        for (a, b) in &picture.edges {
            canvas.line([places[*a as usize], places[*b as usize]], LINK, (radius / 4.0).clamp(0.4, 1.4));
        }
        // Changed nodes go on top, so that a lone one is never hidden.
        let mut order: Vec<usize> = (0..places.len()).collect();
        order.sort_by_key(|node| picture.changed.get(*node) != Some(&0.0));
        for node in order {
            let fill = match picture.changed.get(node) {
                None => colour(1),
                Some(0.0) => UNCHANGED,
                Some(_) => colour(0),
            };
            canvas.disc(places[node], radius, fill);
            if !plain && radius > 2.5 {
                canvas.ring(places[node], radius, SOFT, 0.5);
            }
        }
        for victim in &picture.victims {
            canvas.ring(places[*victim as usize], radius + 3.5, INK, 1.8);
        }
        if picture.labels.len() <= MOST_LABELS {
            labels(canvas, picture, &places, radius);
        }
        let row = |(node, (x, y)): (usize, &Point)| {
            let flags = [
                picture.changed.get(node).is_some_and(|changed| *changed != 0.0),
                picture.victims.contains(&(node as u32)),
            ];
            let name = picture.labels.get(node).cloned().unwrap_or_default();
            [name, x.to_string(), y.to_string()]
                .into_iter()
                .chain(flags.map(|flag| u8::from(flag).to_string()))
                .collect()
        };
        canvas.data(["node", "x", "y", "changed", "struck"], picture.positions.iter().enumerate().map(row));
    })
}

fn key(canvas: &mut Canvas, picture: &NetworkPicture) {
    let changed = picture.changed.iter().filter(|changed| **changed != 0.0).count();
    let unchanged = picture.changed.len() - changed;
    let counted = |name: &str, nodes: usize| format!("{name} ({})", words::number(nodes as f64));
    canvas.y += 5.0;
    let mut key = Legend::small(canvas);
    key.entry(true, &counted("changed", changed), 12.0, |canvas, at| canvas.disc(at, 5.5, colour(0)));
    key.entry(true, &counted("unchanged", unchanged), 12.0, |canvas, at| canvas.disc(at, 5.5, UNCHANGED));
    key.entry(!picture.victims.is_empty(), "struck by a fault", 12.0, |canvas, at| {
        canvas.ring(at, 6.0, INK, 1.8)
    });
}

/// Scales the positions into the page without stretching them, and takes the room that they need.
fn fit(canvas: &mut Canvas, positions: &[Point]) -> Vec<Point> {
    let (left, right) = range(positions.iter().map(|position| position.0)).unwrap_or_default();
    let (bottom, top) = range(positions.iter().map(|position| position.1)).unwrap_or_default();
    let scale = ((canvas.width - 2.0 * MARGIN - 48.0) / (right - left)).min(TALLEST / (top - bottom));
    let (scale, start) = (if scale.is_finite() { scale } else { 0.0 }, canvas.y + 26.0);
    canvas.y = start + (top - bottom) * scale + 20.0;
    positions
        .iter()
        .map(|(x, y)| (canvas.width / 2.0 + (x - (left + right) / 2.0) * scale, start + (top - y) * scale))
        .collect()
}

/// Names as many nodes as there is room for.
fn labels(canvas: &mut Canvas, picture: &NetworkPicture, places: &[Point], radius: f64) {
    let style = TextStyle { size: 11.0, ..TextStyle::LABEL.centred() };
    let mut occupied = Occupied::default();
    places.iter().for_each(|place| occupied.block(*place, (2.0 * radius, 2.0 * radius)));
    let ringed = 2.0 * (radius + 4.5);
    picture.victims.iter().for_each(|victim| occupied.block(places[*victim as usize], (ringed, ringed)));
    for (label, (x, y)) in picture.labels.iter().zip(places) {
        let text = style.fit(&words::label(label), 110.0);
        let size = (style.width(&text) + 2.0, 13.0);
        let (aside, above) = (radius + 5.0 + size.0 / 2.0, radius + 11.0);
        let spots = [(x + aside, *y), (x - aside, *y), (*x, y - above), (*x, y + above)];
        let width = canvas.width;
        let on_page = |spot: &Point| spot.0 > size.0 / 2.0 && spot.0 + size.0 / 2.0 < width;
        if let Some(spot) = spots.into_iter().filter(on_page).find(|spot| occupied.claim(*spot, size)) {
            canvas.text(&text, spot, style);
        }
    }
}
