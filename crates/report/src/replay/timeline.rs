//! What the diagram and the waveform share: a lane for each node, with time running to the right.

use faultgap_results::replay::{Event, Replay};

use super::captions;
use crate::{
    chart::{
        canvas::{self, Canvas, GRID, INK, MARGIN, Medium, Occupied, Point, TextStyle},
        scale::AxisScale,
        style::colour,
    },
    words::Unit,
};

pub const SMALL: TextStyle = TextStyle { size: 9.5, ..TextStyle::NOTE };
const NS_PER_MS: f64 = 1e6;

/// The page around a picture. `paint` gives a note for each thing that it left out.
pub fn page(replay: &Replay, title: &str, paint: impl FnOnce(&mut Canvas) -> Vec<String>) -> String {
    canvas::page(Medium::Screen, title, |canvas| {
        canvas.note(&format!("{} {}", captions::ending(replay), captions::origin(replay)));
        let notes = [paint(canvas), captions::omissions(replay)].concat();
        canvas.paragraph(&notes.join(" "), TextStyle { size: 11.0, ..TextStyle::NOTE });
    })
    .svg()
}

/// Where the lanes start, how far apart they are, and what is kept free to their right.
pub struct LaneLayout {
    pub top: f64,
    pub spacing: f64,
    pub aside: f64,
}

/// Where each node and each time is on the page.
pub struct Timeline {
    /// For each shown node, the height of its lane if it has one.
    pub heights: Vec<Option<f64>>,
    pub spacing: f64,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    /// In ns. The start may be a little before the first step, and so negative.
    pub start: f64,
    pub end: f64,
}

impl Timeline {
    /// Labels a lane for each of `nodes`, and draws the time axis below them.
    pub fn draw(
        canvas: &mut Canvas,
        replay: &Replay,
        nodes: &[u32],
        (start, end): (f64, f64),
        room: LaneLayout,
    ) -> Self {
        let LaneLayout { top, spacing, aside } = room;
        let names: Vec<String> =
            nodes.iter().map(|&node| SMALL.fit(&captions::node(replay, node), 110.0)).collect();
        let (labels, mut heights) = (MARGIN + SMALL.widest(&names).max(22.0), vec![None; replay.nodes.len()]);
        canvas.text("node", (labels, top - 7.0), SMALL.right());
        for (row, (&node, name)) in nodes.iter().zip(&names).enumerate() {
            let y = *heights[node as usize].insert(top + spacing * (row as f64 + 0.5));
            canvas.text(name, (labels, y), label_style(replay, node));
        }
        let (left, right, bottom) =
            (labels + 8.0, canvas.width - MARGIN - aside, top + spacing * nodes.len() as f64);
        let timeline = Self { heights, spacing, left, right, top, bottom, start, end };
        timeline.axis(canvas);
        timeline
    }

    pub fn x(&self, time: u64) -> f64 {
        let share = (time as f64 - self.start) / (self.end - self.start);
        self.left + (self.right - self.left) * share.clamp(0.0, 1.0)
    }

    pub fn y(&self, node: u32) -> Option<f64> {
        self.heights[node as usize]
    }

    /// Those that fall within the picture.
    pub fn events<'a>(&self, replay: &'a Replay) -> Vec<&'a Event> {
        replay.events.iter().filter(|event| self.covers(event.time)).collect()
    }

    fn covers(&self, time: u64) -> bool {
        (self.start..=self.end).contains(&(time as f64))
    }

    fn axis(&self, canvas: &mut Canvas) {
        let (style, mut occupied) =
            (TextStyle { size: 11.5, ..TextStyle::NOTE.centred() }, Occupied::default());
        let axis_scale =
            AxisScale::linear(self.start.max(0.0) / NS_PER_MS, self.end / NS_PER_MS, Unit::Time, false);
        for (millis, text) in axis_scale.ticks {
            let time = (millis * NS_PER_MS).round() as u64;
            let (x, width) = (self.x(time), style.width(&text));
            let on_page = (width / 2.0..canvas.width - width / 2.0).contains(&x);
            if self.covers(time) && on_page && occupied.claim((x, 0.0), (width + 8.0, 1.0)) {
                canvas.line([(x, self.top), (x, self.bottom + 4.0)], GRID, 0.8);
                canvas.text(&text, (x, self.bottom + 14.0), style);
            }
        }
        canvas.y = self.bottom + 28.0;
    }
}

/// Victims stand out.
pub fn label_style(replay: &Replay, node: u32) -> TextStyle {
    let is_victim = replay.nodes[node as usize].hops == Some(0);
    if is_victim { TextStyle { bold: true, colour: INK, ..SMALL.right() } } else { SMALL.right() }
}

pub fn cross(canvas: &mut Canvas, (x, y): Point, reach: f64) {
    for slant in [-reach, reach] {
        canvas.line([(x - reach, y - slant), (x + reach, y + slant)], colour(9), 1.0);
    }
}
