//! The space-time diagram: a line for each node, with time running to the right, under a row of snapshots.

use std::{collections::HashSet, ops::RangeInclusive};

use faultgap_results::replay::{Cause, Event, What};

use super::{
    captions, lanes,
    narration::Topic,
    snapshots::{self, CUT},
    story::{LinkStatus, NodeStatus, Story},
    timeline::{self, LaneLayout, SMALL, Timeline, cross, label_style},
    variables::Role,
};
use crate::{
    chart::{
        canvas::{Canvas, Colour, INK, LINK, MARGIN, Point, SOFT},
        style::Legend,
    },
    words,
};

/// More messages than this would hide everything else.
const MOST_MESSAGES: usize = 2500;
/// And so would more moves than this to a line.
const MOST_MOVES_EACH: usize = 24;
/// A token that goes round for ever is followed for at least this many steps after all is well.
const CALM_STEPS: usize = 40;
const MESSAGE: Colour = Colour(0xa8b1ba);

/// The signs that were drawn, for the key.
#[derive(Default)]
struct SymbolsUsed {
    statuses: HashSet<usize>,
    topics: Vec<Topic>,
    cuts: bool,
    messages: bool,
    drops: bool,
}

pub fn draw(story: &Story) -> String {
    let (replay, steps) = (story.replay, eventful_steps(story));
    timeline::page(replay, &captions::headline(replay), |canvas| {
        let panels = snapshots::draw(canvas, story, &steps);
        let lanes: Vec<u32> = lanes::choose(story, &steps).into_iter().map(|node| node as u32).collect();
        let top = canvas.y + 30.0;
        let timeline = frame(canvas, story, &lanes, &steps, top);
        for (step, foot) in panels {
            let x = timeline.x(story.steps[step].time);
            canvas.line([foot, (foot.0, foot.1 + 4.0), (x, top - 8.0), (x, top)], LINK, 0.8);
        }

        let mut drawn = SymbolsUsed::default();
        let events = timeline.events(replay);
        let messages_left_out = messages(canvas, &timeline, &events, &mut drawn);
        let role = story.variable_table.role(replay);
        for &node in &lanes {
            lane(canvas, &timeline, story, node, role.as_ref(), &mut drawn);
        }
        cuts(canvas, &timeline, story, &mut drawn);
        if let Some(step) = story.failure() {
            let x = timeline.x(story.steps[step].time);
            canvas.line([(x, timeline.top), (x, timeline.bottom)], CUT.colour, 2.0);
        }
        let moves_left_out = marks(canvas, &timeline, &events, &mut drawn);
        key(canvas, story, role.as_ref(), &drawn);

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
        some_lanes.into_iter().chain(too_many).collect()
    })
}

/// From the spotlight to a failure, or else to the last fault or change. If there is none after it, to the end.
fn eventful_steps(story: &Story) -> RangeInclusive<usize> {
    let (steps, first) = (&story.steps, story.spotlight());
    if let Some(failure) = story.failure() {
        return first.min(failure)..=failure;
    }
    let changes =
        story.appearances.iter().filter_map(|appearances| appearances.last()).map(|(step, _)| *step);
    let last = changes.chain(steps.iter().rposition(|step| step.has(Topic::Fault))).max();
    let last = last.filter(|last| steps[*last].time > steps[first].time).unwrap_or(steps.len() - 1);
    let trouble = steps.iter().rposition(|step| step.has(Topic::Fault) || step.legitimate != Some(true));
    let trouble = trouble.unwrap_or(0).max(first);
    let enough = trouble + CALM_STEPS.max((trouble - first) / 2);
    first..=if steps[last].counts.tokens > 0 { last.min(enough) } else { last }
}

/// A lane for each of `lanes` below `top`, with its hops at the right.
fn frame(
    canvas: &mut Canvas,
    story: &Story,
    lanes: &[u32],
    steps: &RangeInclusive<usize>,
    top: f64,
) -> Timeline {
    let nodes = &story.replay.nodes;
    let has_hops = nodes.iter().any(|node| node.hops.is_some());
    let (first, last) = (story.steps[*steps.start()].time as f64, story.steps[*steps.end()].time as f64);
    let margin = if last > first { (last - first) * 0.035 } else { 1e6 };
    let spacing = (330.0 / lanes.len() as f64).clamp(10.5, 26.0);
    let room = LaneLayout { top, spacing, aside: if has_hops { 26.0 } else { 0.0 } };
    let timeline = Timeline::draw(canvas, story.replay, lanes, (first - margin, last + margin), room);
    canvas.text(if has_hops { "hops" } else { "" }, (canvas.width - MARGIN, top - 7.0), SMALL.right());
    for &node in lanes {
        if let Some((hops, y)) = nodes[node as usize].hops.zip(timeline.y(node)) {
            canvas.text(&hops.to_string(), (canvas.width - MARGIN, y), label_style(story.replay, node));
        }
    }
    timeline
}

/// Says whether they were too many to draw. Heartbeats never are drawn.
fn messages(canvas: &mut Canvas, timeline: &Timeline, events: &[&Event], drawn: &mut SymbolsUsed) -> bool {
    let path = |event: &&Event| {
        let x = timeline.x(event.time);
        match event.what {
            What::Send { from, to, arrival_ns, heartbeat: false, .. } => {
                let (y, target) = (timeline.y(from)?, timeline.y(to)?);
                let seen =
                    ((timeline.end - event.time as f64) / (arrival_ns - event.time).max(1) as f64).min(1.0);
                Some(((x, y), (timeline.x(arrival_ns), y + (target - y) * seen), false))
            }
            What::Drop { from, to, heartbeat: false, ref cause } => {
                let (y, target) = (timeline.y(from)?, timeline.y(to)?);
                let stub = (x + 3.0, y + (target - y).signum() * timeline.spacing * 0.5);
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

/// Where nodes have roles, those show in place of whether a node has changed.
fn lane(
    canvas: &mut Canvas,
    timeline: &Timeline,
    story: &Story,
    node: u32,
    role: Option<&Role>,
    drawn: &mut SymbolsUsed,
) {
    let (y, half) = (timeline.y(node).unwrap_or_default(), (timeline.spacing * 0.27).min(4.5));
    canvas.line([(timeline.left, y), (timeline.right, y)], NodeStatus::Calm.colour(), 1.2);
    // Changes that fall within one pixel show as the gravest of them.
    let mut pixels: Vec<(f64, NodeStatus, bool)> = Vec::new();
    let appearances = &story.appearances[node as usize];
    let begun = appearances.iter().take_while(|(step, _)| story.steps[*step].time as f64 <= timeline.end);
    for (index, (step, appearance)) in begun.enumerate() {
        let from = if index == 0 { timeline.left } else { timeline.x(story.steps[*step].time) }.round();
        let ends_early = appearances
            .get(index + 1)
            .is_some_and(|(next, _)| (story.steps[*next].time as f64) < timeline.start);
        match pixels.last_mut() {
            _ if ends_early => {}
            Some((x, status, leader))
                if *x >= from && *status > appearance.status && *leader == appearance.leader =>
            {
                let after = from + 1.0;
                pixels.push((after, appearance.status, appearance.leader));
            }
            Some((x, status, leader)) if *x >= from => {
                (*status, *leader) = (appearance.status, appearance.leader)
            }
            Some((_, status, leader)) if (*status, *leader) == (appearance.status, appearance.leader) => {}
            _ => pixels.push((from, appearance.status, appearance.leader)),
        }
    }
    // Where the trace stops before the trial does, nothing is known of what follows.
    let known = if story.replay.until < story.replay.about.end {
        timeline.x(story.replay.until)
    } else {
        timeline.right
    };
    if let Some((role, track)) =
        role.and_then(|role| Some((role, story.variable_table.values[node as usize].get(&role.column)?)))
    {
        let starts = track.iter().map(|(step, _)| {
            if *step == 0 { timeline.left } else { timeline.x(story.steps[*step].time).round() }
        });
        for ((from, to), (_, name)) in starts.clone().zip(starts.skip(1).chain([known])).zip(track) {
            if let Some((_, colour)) = role.colours.iter().find(|(known, _)| known == name && from < to) {
                canvas.rectangle((from, y - half), (to, y + half), *colour, 1.0);
            }
        }
    }
    let ends = pixels.iter().skip(1).map(|(x, ..)| *x).chain([known]);
    for (&(from, status, leader), to) in pixels.iter().zip(ends).filter(|((from, ..), to)| from < to) {
        if status > if role.is_some() { NodeStatus::Changed } else { NodeStatus::Calm } {
            drawn.statuses.insert(status as usize);
            let half = if status == NodeStatus::Changed { half * 0.6 } else { half };
            canvas.rectangle((from, y - half), (to, y + half), status.colour(), 1.0);
        }
        if leader {
            canvas.line([(from, y), (to, y)], INK, 1.2);
        }
    }
}

/// Moves and faults. Of those that would cover each other, one is drawn. Says whether the moves were too many.
fn marks(canvas: &mut Canvas, timeline: &Timeline, events: &[&Event], drawn: &mut SymbolsUsed) -> bool {
    let moves = events
        .iter()
        .filter(|event| matches!(event.what, What::Move { node, .. } if timeline.y(node).is_some()));
    let too_many = moves.count() > MOST_MOVES_EACH * timeline.heights.iter().flatten().count();
    let mut occupied = HashSet::new();
    for event in events {
        let (nodes, topic) = match &event.what {
            What::Move { node, wrapper, .. } if !too_many => {
                (std::slice::from_ref(node), if wrapper.is_some() { Topic::Wrapper } else { Topic::Move })
            }
            What::Fault { nodes, .. } => (&nodes[..], Topic::Fault),
            _ => continue,
        };
        let x = timeline.x(event.time);
        for (node, y) in nodes.iter().filter_map(|&node| Some((node, timeline.y(node)?))) {
            if occupied.insert((node, (x / 4.0) as u32, topic as u8)) {
                sign(canvas, topic, (x, y));
                drawn.topics.push(topic);
            }
        }
    }
    too_many
}

fn sign(canvas: &mut Canvas, topic: Topic, at: Point) {
    match topic {
        Topic::Fault => canvas.ring(at, 5.0, INK, 1.5),
        Topic::Wrapper => canvas.ring(at, 1.8, SOFT, 0.7),
        _ => canvas.disc(at, 1.9, INK),
    }
}

/// A dashed line beside each lane, on the side from which messages cannot reach it.
fn cuts(canvas: &mut Canvas, timeline: &Timeline, story: &Story, drawn: &mut SymbolsUsed) {
    let mut occupied = HashSet::new();
    for ((_, (from, to)), turns) in story.signs.iter().filter(|((sign, _), _)| *sign == LinkStatus::Cut) {
        let Some((source, y)) = timeline.y(*from).zip(timeline.y(*to)) else { continue };
        let y = y + (source - y).signum() * timeline.spacing / 2.0;
        for span in turns.chunks(2) {
            let x =
                |end: usize| span.get(end).map_or(timeline.right, |step| timeline.x(story.steps[*step].time));
            if x(0) < x(1) && occupied.insert([x(0), x(1), y].map(|length| length.round() as u32)) {
                canvas.stroke([(x(0), y), (x(1), y)], CUT);
                drawn.cuts = true;
            }
        }
    }
}

fn key(canvas: &mut Canvas, story: &Story, role: Option<&Role>, drawn: &SymbolsUsed) {
    let mut key = Legend::small(canvas);
    for (topic, name) in [(Topic::Fault, "fault"), (Topic::Move, "move"), (Topic::Wrapper, "wrapper’s move")]
    {
        key.entry(drawn.topics.contains(&topic), name, 12.0, |canvas, at| sign(canvas, topic, at));
    }
    key.entry(drawn.cuts, "cut", 18.0, |canvas, (x, y)| canvas.stroke([(x - 9.0, y), (x + 9.0, y)], CUT));
    key.entry(story.failure().is_some(), "failure", 4.0, |canvas, (x, y)| {
        canvas.line([(x, y - 6.0), (x, y + 6.0)], CUT.colour, 2.0)
    });
    let statuses =
        NodeStatus::ALL.into_iter().rev().filter(|status| drawn.statuses.contains(&(*status as usize)));
    let roles = role.into_iter().flat_map(|role| role.colours.iter().copied());
    for (name, colour) in roles.chain(statuses.map(|status| (status.name(), status.colour()))) {
        key.entry(true, name, 14.0, |canvas, (x, y)| {
            canvas.rectangle((x - 7.0, y - 3.5), (x + 7.0, y + 3.5), colour, 1.0)
        });
    }
    key.entry(
        story.ever(|appearance| appearance.leader),
        if story.is_contest { "in the contest" } else { "takes itself for leader" },
        24.0,
        |canvas, (x, y)| {
            canvas.line([(x - 12.0, y), (x + 12.0, y)], INK, 1.2);
            snapshots::leader(canvas, (x, y), 3.2, NodeStatus::Calm);
        },
    );
    key.entry(drawn.messages, "message", 10.0, |canvas, (x, y)| {
        canvas.line([(x - 4.0, y - 5.0), (x + 4.0, y + 5.0)], SOFT, 0.6)
    });
    key.entry(drawn.drops, "dropped", 8.0, |canvas, at| cross(canvas, at, 2.5));
}
