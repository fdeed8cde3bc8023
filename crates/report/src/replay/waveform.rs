//! The waveform of a channel or chain: what each station sent and read, bit by bit.

use std::collections::BTreeMap;

use faultgap_results::replay::{Event, Replay, What};

use super::{
    captions,
    diagram::{Chart, SMALL, axis, cross},
};
use crate::{
    chart::{
        canvas::{self, Canvas, INK, MARGIN, Pen, Point, SOFT, Taken, WIDTH},
        style::colour,
    },
    words::{self, counted},
};

const MOST_STATIONS: usize = 24;
/// With more, a bit would be too narrow to see.
const MOST_SLOTS: u64 = 96;
const ROW: f64 = 26.0;
const SWING: f64 = 14.0;

/// One station's part in one slot.
struct Bit {
    from: u64,
    to: u64,
    drove: Option<bool>,
    read: bool,
}

/// `None` for a trial without bits.
pub fn draw(replay: &Replay) -> Option<String> {
    let mut stations: BTreeMap<u32, Vec<Bit>> = BTreeMap::new();
    let (mut window, mut is_cut) = (None, false);
    for event in &replay.events {
        if let What::Bit { node, span_ns, drove, read, .. } = event.what {
            let from = event.time.saturating_sub(span_ns);
            let (_, latest) = *window.get_or_insert((from, from.saturating_add(MOST_SLOTS * span_ns)));
            is_cut |= event.time > latest;
            if event.time <= latest {
                stations.entry(node).or_default().push(Bit { from, to: event.time, drove, read });
            }
        }
    }
    let (start, end) = (window?.0, stations.values().flatten().map(|bit| bit.to).max()?);
    let (count, stations) = (stations.len(), most_telling(replay, stations));
    let title = format!("{}, bit by bit", captions::headline(replay));
    Some(canvas::page(&title, |canvas| {
        canvas.paragraph(&title, Pen::TITLE);
        canvas.paragraph(&format!("{} {}", captions::ending(replay), captions::origin(replay)), Pen::NOTE);
        let top = canvas.y + 22.0;
        let bottom = top + ROW * stations.len() as f64;
        let chart = frame(canvas, replay, &stations, (start, end), top);
        axis(canvas, &chart, top, bottom);
        for (node, bits) in &stations {
            wave(canvas, &chart, chart.y(*node).unwrap_or_default(), bits);
        }
        let events: Vec<&Event> = replay.events.iter().filter(|event| chart.covers(event.time)).collect();
        let signs =
            [faults(canvas, &chart, &events, (top, bottom)), leaders(canvas, replay, &chart, &events)];
        canvas.y = bottom + 28.0;
        key(canvas, signs);

        let some = (stations.len() < count).then(|| {
            format!(
                "The {} that faults hit or that sent for longest are drawn.",
                counted(stations.len(), "station")
            )
        });
        let early =
            is_cut.then(|| format!("The picture ends at {}; --from begins it later.", captions::moment(end)));
        let notes: Vec<String> = some.into_iter().chain(early).chain(captions::omissions(replay)).collect();
        canvas.paragraph(&notes.join(" "), Pen { size: 11.0, ..Pen::NOTE });
    }))
}

/// The stations to draw, in the order of the line.
fn most_telling(replay: &Replay, stations: BTreeMap<u32, Vec<Bit>>) -> Vec<(u32, Vec<Bit>)> {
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

fn frame(
    canvas: &mut Canvas,
    replay: &Replay,
    stations: &[(u32, Vec<Bit>)],
    span: (u64, u64),
    top: f64,
) -> Chart {
    let names: Vec<String> =
        stations.iter().map(|(node, _)| SMALL.fit(&captions::node(replay, *node), 110.0)).collect();
    let mut chart = Chart {
        heights: vec![None; replay.nodes.len()],
        spacing: ROW,
        left: MARGIN + names.iter().map(|name| SMALL.width(name)).fold(22.0, f64::max) + 10.0,
        right: WIDTH - MARGIN - 36.0,
        start: span.0 as f64,
        end: span.1 as f64,
    };
    canvas.text("node", (chart.left - 10.0, top - 7.0), SMALL.right());
    for (row, ((node, _), name)) in stations.iter().zip(&names).enumerate() {
        let y = top + ROW * (row as f64 + 0.5);
        chart.heights[*node as usize] = Some(y);
        canvas.text(name, (chart.left - 10.0, y), SMALL.right());
    }
    chart
}

fn wave(canvas: &mut Canvas, chart: &Chart, y: f64, bits: &[Bit]) {
    for bit in bits {
        let (left, right) = (chart.x(bit.from), chart.x(bit.to));
        read(canvas, (left + 0.3, right - 0.3), y, bit.read);
        if right - left >= 11.0 {
            canvas.text(if bit.read { "1" } else { "0" }, (left.midpoint(right), y), SMALL.centred());
        }
    }
    let corners = |bit: &Bit| {
        let y = y + SWING * if bit.drove == Some(true) { -0.5 } else { 0.5 };
        [(chart.x(bit.from), y), (chart.x(bit.to), y)]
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
fn faults(canvas: &mut Canvas, chart: &Chart, events: &[&Event], (top, bottom): (f64, f64)) -> bool {
    let (mut lines, mut labels, mut any) = (Taken::default(), Taken::default(), false);
    let mut ringed = std::collections::HashSet::new();
    for event in events {
        let What::Fault { fault, action, nodes, .. } = &event.what else { continue };
        let (x, pen) = (chart.x(event.time), Pen { colour: colour(0), ..SMALL });
        let label = words::clean(fault, 24)
            + if matches!(action.as_str(), "lift" | "recover") { " ends" } else { "" };
        if lines.claim((x, 0.0), (2.0, 1.0)) {
            canvas.line([(x, top - 2.0), (x, bottom)], colour(0), 0.8);
            let (width, x) = (pen.width(&label), x.min(WIDTH - MARGIN - pen.width(&label)));
            if labels.claim((x + width / 2.0, 0.0), (width + 6.0, 1.0)) {
                canvas.text(&label, (x, top - 7.0), pen);
            }
        }
        for &node in nodes.iter().filter(|&&node| ringed.insert((node, (x / 4.0) as u32))) {
            chart.y(node).into_iter().for_each(|y| canvas.ring((x, y), 5.0, colour(0), 1.5));
        }
        any = true;
    }
    any
}

/// Marks where a station stops leading, and those that still do at the end. Says whether any stopped.
fn leaders(canvas: &mut Canvas, replay: &Replay, chart: &Chart, events: &[&Event]) -> bool {
    let at_first = (0..).zip(&replay.opening.nodes).filter(|(_, state)| state.marks.leader);
    let mut leading: BTreeMap<u32, f64> =
        at_first.filter_map(|(node, _)| Some((node, chart.y(node)?))).collect();
    let mut any = false;
    for event in events {
        let What::Marks { node, marks } = event.what else { continue };
        let Some(y) = chart.y(node) else { continue };
        if marks.leader {
            leading.insert(node, y);
        } else if leading.remove(&node).is_some() {
            cross(canvas, (chart.x(event.time), y + SWING / 2.0), 3.2);
            any = true;
        }
    }
    for y in leading.into_values() {
        canvas.text("leads", (chart.right + 7.0, y), Pen { bold: true, colour: INK, ..SMALL });
    }
    any
}

fn key(canvas: &mut Canvas, [has_faults, has_withdrawals]: [bool; 2]) {
    let (pen, mut x, y) = (Pen { size: 11.5, ..Pen::LABEL }, MARGIN, canvas.y + 8.0);
    let mut entry = |is_drawn: bool, name: &str, sign: &dyn Fn(&mut Canvas, Point)| {
        if is_drawn {
            sign(canvas, (x + 9.0, y));
            canvas.text(name, (x + 23.0, y), pen);
            x += pen.width(name) + 38.0;
        }
    };
    entry(true, "sends 0, then 1", &|canvas, (x, y)| {
        canvas.line([(x - 9.0, y + 6.0), (x, y + 6.0), (x, y - 6.0), (x + 9.0, y - 6.0)], INK, 1.6)
    });
    entry(true, "reads 0", &|canvas, (x, y)| read(canvas, (x - 9.0, x + 9.0), y, false));
    entry(true, "reads 1", &|canvas, (x, y)| read(canvas, (x - 9.0, x + 9.0), y, true));
    entry(has_withdrawals, "stops leading", &|canvas, at| cross(canvas, at, 3.2));
    entry(has_faults, "fault", &|canvas, at| canvas.ring(at, 5.0, colour(0), 1.5));
    canvas.y += 22.0;
}
