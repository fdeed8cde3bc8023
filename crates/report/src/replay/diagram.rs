//! The space-time diagram: a line for each node, with time running to the right, under a row of snapshots.

use std::{collections::HashSet, ops::RangeInclusive};

use faultgap_results::replay::{Cause, Event, What};
use faultgap_settings::Duration;
use plotters::style::RGBColor;

use super::{
    captions, lanes, snapshots,
    story::{Story, Tone},
};
use crate::{
    chart::{
        canvas::{self, Canvas, GRID, INK, MARGIN, Pen, Point, SOFT, Taken, WIDTH},
        network::LINK,
        scale::Ruler,
        style::colour,
    },
    words::{self, Unit},
};

/// More messages than this would hide everything else.
const MOST_MESSAGES: usize = 2500;
/// And so would more moves than this to a line.
const MOST_MOVES_EACH: usize = 24;
/// A token that goes round for ever is followed for at least this many steps after all is well.
const CALM_STEPS: usize = 40;
const MESSAGE: RGBColor = RGBColor(0xa8, 0xb1, 0xba);
pub const SMALL: Pen = Pen { size: 9.5, ..Pen::NOTE };

/// Where each node and each time is on the page.
pub struct Chart {
    /// For each shown node, the height of its line if it has one.
    pub heights: Vec<Option<f64>>,
    pub spacing: f64,
    pub left: f64,
    pub right: f64,
    /// In ns. The start is a little before the first step, and so may be negative.
    pub start: f64,
    pub end: f64,
}

impl Chart {
    pub fn x(&self, time: u64) -> f64 {
        self.left
            + (self.right - self.left)
                * ((time as f64 - self.start) / (self.end - self.start)).clamp(0.0, 1.0)
    }

    pub fn covers(&self, time: u64) -> bool {
        (self.start..=self.end).contains(&(time as f64))
    }

    pub fn y(&self, node: u32) -> Option<f64> {
        self.heights[node as usize]
    }
}

/// The signs that were drawn, for the key.
#[derive(Default)]
struct Drawn {
    tones: HashSet<usize>,
    faults: bool,
    moves: bool,
    messages: bool,
    drops: bool,
}

pub fn draw(story: &Story) -> String {
    let (replay, steps) = (story.replay, eventful_steps(story));
    let title = captions::headline(replay);
    canvas::page(&title, |canvas| {
        canvas.paragraph(&title, Pen { size: 16.0, ..Pen::TITLE });
        canvas.paragraph(&format!("{} {}", captions::ending(replay), captions::origin(replay)), Pen::NOTE);
        let panels = snapshots::draw(canvas, story, &steps);
        let lanes = lanes::choose(story, &steps);
        let top = canvas.y + 30.0;
        let chart = frame(canvas, story, &lanes, &steps, top);
        for (step, foot) in panels {
            let x = chart.x(story.steps[step].time);
            canvas.line([foot, (foot.0, foot.1 + 4.0), (x, top - 8.0), (x, top)], LINK, 0.8);
        }
        let bottom = top + chart.spacing * lanes.len() as f64;
        axis(canvas, &chart, top, bottom);

        let mut drawn = Drawn::default();
        let events: Vec<&Event> = replay.events.iter().filter(|event| chart.covers(event.time)).collect();
        let messages_left_out = messages(canvas, &chart, &events, &mut drawn);
        lanes.iter().for_each(|&node| lane(canvas, &chart, story, node, &mut drawn));
        let moves_left_out = marks(canvas, &chart, &events, &mut drawn);
        canvas.y = bottom + 28.0;
        key(canvas, story, &drawn);

        let some_lanes = (lanes.len() < replay.nodes.len())
            .then(|| format!("Lines are drawn for {} of the nodes.", lanes.len()));
        let crowds = [(messages_left_out, "messages"), (moves_left_out, "moves")];
        let crowds: Vec<String> =
            crowds.iter().filter(|(left_out, _)| *left_out).map(|(_, name)| name.to_string()).collect();
        let too_many = (!crowds.is_empty()).then(|| {
            format!(
                "The {} are too many to draw; --from and --until narrow the span.",
                words::listed(&crowds)
            )
        });
        let notes: Vec<String> =
            some_lanes.into_iter().chain(too_many).chain(captions::omissions(replay)).collect();
        canvas.paragraph(&notes.join(" "), Pen { size: 11.0, ..Pen::NOTE });
    })
}

/// From the spotlight to the last fault or change. If there is none after it, to the end.
fn eventful_steps(story: &Story) -> RangeInclusive<usize> {
    let (steps, spotlight) = (&story.steps, story.replay.spotlight);
    let fault = steps.iter().position(|step| step.has_fault && step.time == spotlight);
    let first =
        fault.unwrap_or_else(|| steps.partition_point(|step| step.time <= spotlight).saturating_sub(1));
    let changes = story.looks.iter().filter_map(|looks| looks.last()).map(|(step, _)| *step);
    let last = changes.chain(steps.iter().rposition(|step| step.has_fault)).max();
    let last = last.filter(|last| steps[*last].time > steps[first].time).unwrap_or(steps.len() - 1);
    let trouble = steps.iter().rposition(|step| step.has_fault || step.legitimate != Some(true));
    let trouble = trouble.unwrap_or(0).max(first);
    let enough = trouble + CALM_STEPS.max((trouble - first) / 2);
    first..=if steps[last].tally.tokens > 0 { last.min(enough) } else { last }
}

/// Lays the lanes out below `top`, and labels them with ids and hops.
fn frame(
    canvas: &mut Canvas,
    story: &Story,
    lanes: &[usize],
    steps: &RangeInclusive<usize>,
    top: f64,
) -> Chart {
    let nodes = &story.replay.nodes;
    let names: Vec<String> =
        lanes.iter().map(|&node| SMALL.fit(&captions::node(story.replay, node as u32), 110.0)).collect();
    let has_hops = nodes.iter().any(|node| node.hops.is_some());
    let (first, last) = (story.steps[*steps.start()].time as f64, story.steps[*steps.end()].time as f64);
    let margin = if last > first { (last - first) * 0.035 } else { 1e6 };
    let mut chart = Chart {
        heights: vec![None; nodes.len()],
        spacing: (330.0 / lanes.len() as f64).clamp(10.5, 26.0),
        left: MARGIN + names.iter().map(|name| SMALL.width(name)).fold(22.0, f64::max) + 6.0,
        right: WIDTH - MARGIN - if has_hops { 26.0 } else { 0.0 },
        start: first - margin,
        end: last + margin,
    };
    canvas.text("node", (chart.left - 6.0, top - 7.0), SMALL.right());
    canvas.text(if has_hops { "hops" } else { "" }, (WIDTH - MARGIN, top - 7.0), SMALL.right());
    for (index, (&node, name)) in lanes.iter().zip(&names).enumerate() {
        let y = top + chart.spacing * (index as f64 + 0.5);
        chart.heights[node] = Some(y);
        let pen = if nodes[node].hops == Some(0) { Pen { bold: true, colour: INK, ..SMALL } } else { SMALL };
        canvas.text(name, (chart.left - 6.0, y), pen.right());
        canvas.text(
            &nodes[node].hops.map(|hops| hops.to_string()).unwrap_or_default(),
            (WIDTH - MARGIN, y),
            pen.right(),
        );
    }
    chart
}

pub fn axis(canvas: &mut Canvas, chart: &Chart, top: f64, bottom: f64) {
    let (pen, mut taken) = (Pen { size: 11.5, ..Pen::NOTE.centred() }, Taken::default());
    for (millis, text) in Ruler::linear(chart.start.max(0.0) / 1e6, chart.end / 1e6, Unit::Time, false).ticks
    {
        let time = (millis * Duration::from_millis(1).0 as f64).round() as u64;
        let (x, width) = (chart.x(time), pen.width(&text));
        if chart.covers(time)
            && (width / 2.0..WIDTH - width / 2.0).contains(&x)
            && taken.claim((x, 0.0), (width + 8.0, 1.0))
        {
            canvas.line([(x, top), (x, bottom + 4.0)], GRID, 0.8);
            canvas.text(&text, (x, bottom + 14.0), pen);
        }
    }
}

/// Says whether they were too many to draw. Heartbeats never are drawn.
fn messages(canvas: &mut Canvas, chart: &Chart, events: &[&Event], drawn: &mut Drawn) -> bool {
    let path = |event: &&Event| {
        let x = chart.x(event.time);
        match event.what {
            What::Send { from, to, arrival_ns, heartbeat: false, .. } => {
                let (y, target) = (chart.y(from)?, chart.y(to)?);
                let seen =
                    ((chart.end - event.time as f64) / (arrival_ns - event.time).max(1) as f64).min(1.0);
                Some(((x, y), (chart.x(arrival_ns), y + (target - y) * seen), false))
            }
            What::Drop { from, to, heartbeat: false, ref cause } => {
                let (y, target) = (chart.y(from)?, chart.y(to)?);
                let stub = (x + 3.0, y + (target - y).signum() * chart.spacing * 0.5);
                Some(if *cause == Cause::ReceiverCrashed {
                    ((x, target), (x, target), true)
                } else {
                    ((x, y), stub, true)
                })
            }
            _ => None,
        }
    };
    let paths: Vec<(Point, Point, bool)> = events.iter().filter_map(path).collect();
    if paths.len() > MOST_MESSAGES {
        return true;
    }
    for (from, to, dropped) in paths {
        canvas.line([from, to], MESSAGE, 0.5);
        if dropped {
            cross(canvas, to, 2.0);
        }
        *(if dropped { &mut drawn.drops } else { &mut drawn.messages }) = true;
    }
    false
}

fn lane(canvas: &mut Canvas, chart: &Chart, story: &Story, node: usize, drawn: &mut Drawn) {
    let (y, half) = (chart.y(node as u32).unwrap_or_default(), (chart.spacing * 0.27).min(4.5));
    canvas.line([(chart.left, y), (chart.right, y)], Tone::Calm.colour(), 1.2);
    // Changes that fall within one pixel show as the gravest of them.
    let mut pixels: Vec<(f64, Tone, bool)> = Vec::new();
    let looks = &story.looks[node];
    let begun = looks.iter().take_while(|(step, _)| story.steps[*step].time as f64 <= chart.end);
    for (index, (step, look)) in begun.enumerate() {
        let from = if index == 0 { chart.left } else { chart.x(story.steps[*step].time) }.round();
        let ends_early =
            looks.get(index + 1).is_some_and(|(next, _)| (story.steps[*next].time as f64) < chart.start);
        match pixels.last_mut() {
            _ if ends_early => {}
            Some((x, tone, leader)) if *x >= from && *tone > look.tone && *leader == look.leader => {
                let after = from + 1.0;
                pixels.push((after, look.tone, look.leader));
            }
            Some((x, tone, leader)) if *x >= from => (*tone, *leader) = (look.tone, look.leader),
            Some((_, tone, leader)) if (*tone, *leader) == (look.tone, look.leader) => {}
            _ => pixels.push((from, look.tone, look.leader)),
        }
    }
    // Where the trace stops before the trial does, nothing is known of what follows.
    let known =
        if story.replay.until < story.replay.about.end { chart.x(story.replay.until) } else { chart.right };
    let ends = pixels.iter().skip(1).map(|(x, ..)| *x).chain([known]);
    for (&(from, tone, leader), to) in pixels.iter().zip(ends).filter(|((from, ..), to)| from < to) {
        drawn.tones.insert(tone as usize);
        if tone != Tone::Calm {
            let half = if tone == Tone::Changed { half * 0.6 } else { half };
            canvas.rectangle((from, y - half), (to, y + half), tone.colour(), 1.0);
        }
        if leader {
            canvas.line([(from, y), (to, y)], INK, 1.2);
        }
    }
}

/// Moves and faults. Of those that would cover each other, one is drawn. Says whether the moves were too many.
fn marks(canvas: &mut Canvas, chart: &Chart, events: &[&Event], drawn: &mut Drawn) -> bool {
    let moves = events
        .iter()
        .filter(|event| matches!(event.what, What::Move { node, .. } if chart.y(node).is_some()));
    let too_many = moves.count() > MOST_MOVES_EACH * chart.heights.iter().flatten().count();
    let mut taken = HashSet::new();
    for event in events {
        let (nodes, is_fault) = match &event.what {
            What::Move { node, .. } if !too_many => (std::slice::from_ref(node), false),
            What::Fault { nodes, .. } => (&nodes[..], true),
            _ => continue,
        };
        let x = chart.x(event.time);
        for (node, y) in nodes.iter().filter_map(|&node| Some((node, chart.y(node)?))) {
            match is_fault {
                _ if !taken.insert((node, (x / 4.0) as u32, is_fault)) => {}
                true => canvas.ring((x, y), 5.0, INK, 1.5),
                false => canvas.disc((x, y), 1.9, INK),
            }
            *(if is_fault { &mut drawn.faults } else { &mut drawn.moves }) = true;
        }
    }
    too_many
}

pub fn cross(canvas: &mut Canvas, (x, y): Point, reach: f64) {
    for slant in [-reach, reach] {
        canvas.line([(x - reach, y - slant), (x + reach, y + slant)], colour(9), 1.0);
    }
}

fn key(canvas: &mut Canvas, story: &Story, drawn: &Drawn) {
    let (pen, mut x) = (Pen { size: 11.5, ..Pen::LABEL }, MARGIN);
    let mut entry = |is_drawn: bool, name: &str, width: f64, sign: &dyn Fn(&mut Canvas, Point)| {
        if is_drawn {
            if x + width + 5.0 + pen.width(name) > WIDTH - MARGIN {
                (x, canvas.y) = (MARGIN, canvas.y + 18.0);
            }
            sign(canvas, (x + width / 2.0, canvas.y + 8.0));
            canvas.text(&words::label(name), (x + width + 5.0, canvas.y + 8.0), pen);
            x += width + pen.width(name) + 16.0;
        }
    };
    entry(drawn.faults, "fault", 12.0, &|canvas, at| canvas.ring(at, 5.0, INK, 1.5));
    for tone in Tone::ALL.into_iter().skip(1).rev() {
        let swatch = |canvas: &mut Canvas, (x, y): Point| {
            canvas.rectangle((x - 7.0, y - 3.5), (x + 7.0, y + 3.5), tone.colour(), 1.0)
        };
        entry(drawn.tones.contains(&(tone as usize)), tone.name(), 14.0, &swatch);
    }
    entry(story.ever(|look| look.leader), "leader", 24.0, &|canvas, (x, y)| {
        canvas.line([(x - 12.0, y), (x + 12.0, y)], INK, 1.2);
        snapshots::leader(canvas, (x, y), 3.2, Tone::Calm);
    });
    entry(drawn.moves, "move", 5.0, &|canvas, at| canvas.disc(at, 1.9, INK));
    entry(drawn.messages, "message", 10.0, &|canvas, (x, y)| {
        canvas.line([(x - 4.0, y - 5.0), (x + 4.0, y + 5.0)], SOFT, 0.6)
    });
    entry(drawn.drops, "dropped", 8.0, &|canvas, at| cross(canvas, at, 2.5));
    canvas.y += 20.0;
}
