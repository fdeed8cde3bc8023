//! The waveform of a channel or chain: what each station sent and read, bit by bit.

use std::collections::BTreeMap;

use faultgap_results::replay::{Event, FaultAction, Replay, What};

use super::{
    captions,
    timeline::{self, LaneLayout, SMALL, Timeline, cross},
};
use crate::{
    chart::{
        canvas::{Canvas, INK, MARGIN, Occupied, SOFT, TextStyle},
        style::{Legend, colour},
    },
    words::{self, counted},
};

const MOST_STATIONS: usize = 24;
/// With more, a bit would be too narrow to see.
const MOST_SLOTS: u64 = 96;
const ROW: f64 = 26.0;
const SWING: f64 = 14.0;

/// One station's part in one slot.
struct Slot {
    from: u64,
    to: u64,
    drove: Option<bool>,
    read: bool,
}

/// `None` for a trial without bits.
pub fn draw(replay: &Replay) -> Option<String> {
    let mut stations: BTreeMap<u32, Vec<Slot>> = BTreeMap::new();
    let (mut window, mut is_cut) = (None, false);
    for event in &replay.events {
        if let What::Bit { node, span_ns, drove, read, .. } = event.what {
            let from = event.time.saturating_sub(span_ns);
            let (_, latest) = *window.get_or_insert((from, from.saturating_add(MOST_SLOTS * span_ns)));
            is_cut |= event.time > latest;
            if event.time <= latest {
                stations.entry(node).or_default().push(Slot { from, to: event.time, drove, read });
            }
        }
    }
    let (start, end) = (window?.0, stations.values().flatten().map(|bit| bit.to).max()?);
    let (count, stations) = (stations.len(), stations_to_draw(replay, stations));
    let title = format!("{}, bit by bit", captions::headline(replay));
    Some(timeline::page(replay, &title, |canvas| {
        let nodes: Vec<u32> = stations.iter().map(|(node, _)| *node).collect();
        let room = LaneLayout { top: canvas.y + 22.0, spacing: ROW, aside: 36.0 };
        let timeline = Timeline::draw(canvas, replay, &nodes, (start as f64, end as f64), room);
        for (node, bits) in &stations {
            wave(canvas, &timeline, timeline.y(*node).unwrap_or_default(), bits);
        }
        let events = timeline.events(replay);
        let signs = [faults(canvas, &timeline, &events), leaders(canvas, replay, &timeline, &events)];
        key(canvas, signs);

        let some = (stations.len() < count).then(|| {
            format!(
                "The {} that faults hit or that sent for longest are drawn.",
                counted(stations.len(), "station")
            )
        });
        let early =
            is_cut.then(|| format!("The picture ends at {}; --from begins it later.", captions::moment(end)));
        some.into_iter().chain(early).collect()
    }))
}

/// The stations to draw, in the order of the line.
fn stations_to_draw(replay: &Replay, stations: BTreeMap<u32, Vec<Slot>>) -> Vec<(u32, Vec<Slot>)> {
    let mut stations = Vec::from_iter(stations);
    stations.sort_by_cached_key(|(node, bits)| {
        (
            replay.nodes[*node as usize].hops != Some(0),
            std::cmp::Reverse(bits.iter().filter(|bit| bit.drove.is_some()).count()),
        )
    });
    stations.truncate(MOST_STATIONS);
    stations.sort_by_cached_key(|(node, _)| (replay.nodes[*node as usize].id.as_i64(), *node));
    stations
}

fn wave(canvas: &mut Canvas, timeline: &Timeline, y: f64, bits: &[Slot]) {
    for bit in bits {
        let (left, right) = (timeline.x(bit.from), timeline.x(bit.to));
        read(canvas, (left + 0.3, right - 0.3), y, bit.read);
        if right - left >= 11.0 {
            canvas.text(if bit.read { "1" } else { "0" }, (left.midpoint(right), y), SMALL.centred());
        }
    }
    let corners = |bit: &Slot| {
        let y = y + SWING * if bit.drove == Some(true) { -0.5 } else { 0.5 };
        [(timeline.x(bit.from), y), (timeline.x(bit.to), y)]
    };
    for run in bits.chunk_by(|a, b| a.to == b.from && a.drove.is_some() == b.drove.is_some()) {
        if run[0].drove.is_some() {
            canvas.line(run.iter().flat_map(corners), INK, 1.6);
        }
    }
}

fn read(canvas: &mut Canvas, (left, right): (f64, f64), y: f64, level: bool) {
    let (fill, opacity) = if level { (colour(5), 0.5) } else { (SOFT, 0.09) };
    canvas.rectangle((left, y - SWING / 2.0), (right, y + SWING / 2.0), fill, opacity);
}

/// Says whether there were any.
fn faults(canvas: &mut Canvas, timeline: &Timeline, events: &[&Event]) -> bool {
    let Timeline { top, bottom, .. } = *timeline;
    let (mut lines, mut labels, mut any) = (Occupied::default(), Occupied::default(), false);
    let mut ringed = std::collections::HashSet::new();
    for event in events {
        let What::Fault { fault, action, nodes, .. } = &event.what else { continue };
        let (x, style) = (timeline.x(event.time), TextStyle { colour: colour(0), ..SMALL });
        let label = words::clean(fault, 24)
            + if matches!(action, FaultAction::Lift | FaultAction::Recover) { " ends" } else { "" };
        if lines.claim((x, 0.0), (2.0, 1.0)) {
            canvas.line([(x, top - 2.0), (x, bottom)], colour(0), 0.8);
            let (width, x) = (style.width(&label), x.min(canvas.width - MARGIN - style.width(&label)));
            if labels.claim((x + width / 2.0, 0.0), (width + 6.0, 1.0)) {
                canvas.text(&label, (x, top - 7.0), style);
            }
        }
        for &node in nodes.iter().filter(|&&node| ringed.insert((node, (x / 4.0) as u32))) {
            timeline.y(node).into_iter().for_each(|y| canvas.ring((x, y), 5.0, colour(0), 1.5));
        }
        any = true;
    }
    any
}

/// Marks where a station stops leading, and those that still do at the end. Says whether any stopped.
fn leaders(canvas: &mut Canvas, replay: &Replay, timeline: &Timeline, events: &[&Event]) -> bool {
    let at_first = (0..).zip(&replay.opening.nodes).filter(|(_, state)| state.marks.leader);
    let mut leading: BTreeMap<u32, f64> =
        at_first.filter_map(|(node, _)| Some((node, timeline.y(node)?))).collect();
    let mut any = false;
    for event in events {
        let What::Marks { node, marks } = event.what else { continue };
        let Some(y) = timeline.y(node) else { continue };
        if marks.leader {
            leading.insert(node, y);
        } else if leading.remove(&node).is_some() {
            cross(canvas, (timeline.x(event.time), y + SWING / 2.0), 3.2);
            any = true;
        }
    }
    for y in leading.into_values() {
        canvas.text("leads", (timeline.right + 7.0, y), TextStyle { bold: true, colour: INK, ..SMALL });
    }
    any
}

fn key(canvas: &mut Canvas, [has_faults, has_withdrawals]: [bool; 2]) {
    let mut key = Legend::small(canvas);
    key.entry(true, "sends 0, then 1", 18.0, |canvas, (x, y)| {
        canvas.line([(x - 9.0, y + 6.0), (x, y + 6.0), (x, y - 6.0), (x + 9.0, y - 6.0)], INK, 1.6)
    });
    key.entry(true, "reads 0", 18.0, |canvas, (x, y)| read(canvas, (x - 9.0, x + 9.0), y, false));
    key.entry(true, "reads 1", 18.0, |canvas, (x, y)| read(canvas, (x - 9.0, x + 9.0), y, true));
    key.entry(has_withdrawals, "stops leading", 18.0, |canvas, at| cross(canvas, at, 3.2));
    key.entry(has_faults, "fault", 18.0, |canvas, at| canvas.ring(at, 5.0, colour(0), 1.5));
}
