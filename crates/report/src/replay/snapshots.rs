//! The network at a few moments, side by side.

use std::ops::RangeInclusive;

use super::{
    captions,
    story::{LinkStatus, NodeStatus, Story},
};
use crate::{
    chart::canvas::{Canvas, Colour, INK, LINK, MARGIN, Point, Stroke, TextStyle},
    view::range,
    words,
};

pub const CUT: Stroke = Stroke { colour: Colour(0xb3261e), width: 1.4, dashes: &[3, 2] };
const PANELS: usize = 4;
const GAP: f64 = 22.0;
/// More would be a blot, and make the file large.
const MOST_EDGES: usize = 2500;
const MOST_RINGS: usize = 8;

/// Returns each panel's step, with the middle of its lower side.
pub fn draw(canvas: &mut Canvas, story: &Story, steps: &RangeInclusive<usize>) -> Vec<(usize, Point)> {
    let (first, last) = (*steps.start(), *steps.end());
    let (start, end) = (story.steps[first].time, story.steps[last].time);
    let between = (1..PANELS as u64 - 1).map(|panel| {
        let time = start + (end - start) / (PANELS as u64 - 1) * panel;
        (story.steps.partition_point(|step| step.time <= time) - 1).clamp(first, last)
    });
    let mut chosen: Vec<usize> = [first].into_iter().chain(between).chain([last]).collect();
    chosen.dedup();

    let positions = || story.replay.nodes.iter().map(|node| node.position);
    let (left, right) = range(positions().map(|position| position.0)).unwrap_or_default();
    let (top, bottom) = range(positions().map(|position| position.1)).unwrap_or_default();
    let room = canvas.width - 2.0 * MARGIN;
    let side = room / PANELS as f64 - GAP;
    let (y, height) = (canvas.y + 12.0, (bottom - top) * side);
    let panel = |(index, step): (usize, &usize)| {
        let middle = MARGIN + room * (index as f64 + 0.5) / chosen.len() as f64;
        let place = |(across, down): Point| {
            (middle + (across - (left + right) / 2.0) * side, y + (down - top) * side)
        };
        network(canvas, story, *step, &positions().map(place).collect::<Vec<_>>());
        let style = TextStyle { size: 11.5, ..TextStyle::PANEL.centred() };
        canvas.text(&captions::moment(story.steps[*step].time), (middle, y + height + 17.0), style);
        canvas.text(
            &status_line(story, *step),
            (middle, y + height + 31.0),
            TextStyle { size: 11.0, ..TextStyle::NOTE.centred() },
        );
        (*step, (middle, y + height + 40.0))
    };
    let panels = chosen.iter().enumerate().map(panel).collect();
    canvas.y = y + height + 40.0;
    panels
}

fn status_line(story: &Story, step: usize) -> String {
    let (step, number) = (&story.steps[step], |count: u32| words::number(count.into()));
    match step.counts {
        counts if counts.inconsistent > 0 => format!("{} inconsistent", number(counts.inconsistent)),
        counts if counts.tokens > 0 => words::counted(counts.tokens, "token"),
        counts if step.legitimate == Some(true) => format!("legitimate, {} changed", number(counts.changed)),
        counts => format!("{} changed", number(counts.changed)),
    }
}

fn network(canvas: &mut Canvas, story: &Story, step: usize, places: &[Point]) {
    let edges = &story.replay.edges;
    let length = |&(a, b): &(u32, u32)| {
        let (a, b) = (places[a as usize], places[b as usize]);
        (a.0 - b.0).hypot(a.1 - b.1)
    };
    let mean_length = edges.iter().map(length).sum::<f64>() / edges.len() as f64;
    let radius = (22.0 / (places.len() as f64).sqrt()).min(mean_length * 0.28).clamp(0.8, 5.0);
    for &(a, b) in edges
        .iter()
        .filter(|edge| edges.len() <= MOST_EDGES && !story.has_sign(LinkStatus::Absent, **edge, step))
    {
        let (ends, width) = ([places[a as usize], places[b as usize]], (radius / 3.5).clamp(0.3, 1.2));
        match [(a, b), (b, a)].into_iter().any(|link| story.has_sign(LinkStatus::Cut, link, step)) {
            true => canvas.stroke(ends, CUT),
            false => canvas.line(ends, LINK, width),
        }
    }
    let mut nodes: Vec<_> =
        places.iter().enumerate().map(|(node, place)| (story.appearance(node, step), *place)).collect();
    let few_are_struck = nodes.iter().filter(|(appearance, _)| appearance.struck).count() <= MOST_RINGS;
    nodes.sort_by_key(|(appearance, _)| (appearance.leader, appearance.status));
    for (appearance, place) in nodes {
        let radius = if appearance.status > NodeStatus::Changed { radius.max(1.6) } else { radius };
        match appearance.leader {
            true => leader(canvas, place, radius.max(1.6), appearance.status),
            false => canvas.disc(place, radius, appearance.status.colour()),
        }
        if appearance.struck && few_are_struck {
            canvas.ring(place, radius + 3.0, INK, 1.2);
        }
    }
}

pub fn leader(canvas: &mut Canvas, (x, y): Point, radius: f64, status: NodeStatus) {
    for (reach, fill) in [(radius * 1.8, INK), (radius * 1.8 - 1.7, status.colour())] {
        canvas.area([(x, y - reach), (x + reach, y), (x, y + reach), (x - reach, y)], fill, 1.0);
    }
}
