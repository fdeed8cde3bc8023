//! `replay.html`: one file that needs nothing else. Its script only looks things up and draws them.

use std::collections::{BTreeMap, HashMap};

use faultgap_results::replay::{Event, What};
use faultgap_settings::Duration;
use minijinja::{Value, context};
use serde::Serialize;

use super::{
    captions,
    narration::Topic,
    story::{Appearance, LinkStatus, NodeStatus, Story},
};

const SCRIPTS: [&str; 5] = [
    include_str!("page/data.js"),
    include_str!("page/network.js"),
    include_str!("page/panels.js"),
    include_str!("page/sequence.js"),
    include_str!("page/controls.js"),
];

pub fn write(story: &Story, diagram: &str, waveform: Option<&str>) -> String {
    let replay = story.replay;
    let statuses =
        NodeStatus::ALL.into_iter().filter(|status| story.ever(|appearance| appearance.status == *status));
    let statuses =
        statuses.map(|status| context!(name => status.name(), colour => status.colour().to_string()));
    let sends = |wanted| {
        replay
            .events
            .iter()
            .any(|event| matches!(event.what, What::Send { heartbeat, .. } if heartbeat == wanted))
    };
    let tells = |topic| story.steps.iter().any(|step| step.has(topic));
    let values = context!(
        headline => captions::headline(replay),
        origin => captions::origin(replay),
        ending => captions::ending(replay),
        drawn => captions::drawn(replay),
        omissions => captions::omissions(replay),
        tones => statuses.collect::<Vec<_>>(),
        is_contest => story.is_contest,
        has_faults => tells(Topic::Fault),
        has_traffic => tells(Topic::Traffic),
        has_wrapper => tells(Topic::Wrapper),
        has_leaders => story.ever(|appearance| appearance.leader),
        has_messages => sends(false),
        has_heartbeats => sends(true),
        has_cuts => story.ever_has(LinkStatus::Cut),
        has_disturbances => story.ever_has(LinkStatus::Disturbed),
        has_suspicions => story.ever_has(LinkStatus::Suspected),
        has_columns => !story.variable_table.columns.is_empty(),
        pointer => replay.about.pointer.clone(),
        diagram => Value::from_safe_string(diagram.to_owned()),
        waveform => waveform.map(|waveform| Value::from_safe_string(waveform.to_owned())),
        // Without `<`, no text can end the element that holds it.
        data => Value::from_safe_string(data(story).replace('<', "\\u003c")),
        style => Value::from_safe_string(include_str!("page/replay.css").to_owned()),
        script => Value::from_safe_string(SCRIPTS.join("\n")),
    );
    crate::html::render(include_str!("page/replay.html"), values)
}

/// Each distinct text is in the page once, and goes by its place.
#[derive(Default)]
struct Texts<'a> {
    all: Vec<&'a str>,
    places: HashMap<&'a str, usize>,
}

impl<'a> Texts<'a> {
    fn place(&mut self, text: &'a str) -> usize {
        *self.places.entry(text).or_insert_with(|| {
            self.all.push(text);
            self.all.len() - 1
        })
    }
}

/// As JSON. The types in `data.js` say what the places of each tuple mean. Times are in ms.
fn data(story: &Story) -> String {
    let (replay, variable_table, mut texts) = (story.replay, &story.variable_table, Texts::default());
    let nodes = (0..).zip(&replay.nodes).map(|(place, node)| {
        let (x, y) = node.position;
        (captions::node(replay, place), x as f32, y as f32, node.hops, node.unseen_neighbours)
    });
    let drawn = |appearance: &Appearance| {
        (
            appearance.status as u8,
            u8::from(appearance.leader),
            u8::from(appearance.struck),
            appearance.points_to,
        )
    };
    let appearances = story.appearances.iter().map(|appearances| {
        let runs = appearances.chunk_by(|a, b| drawn(&a.1) == drawn(&b.1));
        runs.map(|run| (run[0].0, drawn(&run[0].1))).collect::<Vec<_>>()
    });
    let steps = story.steps.iter().map(|step| {
        let counts = [step.counts.inconsistent, step.counts.changed, step.counts.tokens];
        (millis(step.time), captions::moment(step.time), step.legitimate, counts)
    });
    let lines = story
        .steps
        .iter()
        .enumerate()
        .flat_map(|(place, step)| step.lines.iter().map(move |line| (place, line)));
    let lines: Vec<_> =
        lines.map(|(step, line)| (step, line.topic, texts.place(&line.text), &line.nodes)).collect();
    let mut values = vec![BTreeMap::<usize, Vec<_>>::new(); replay.nodes.len()];
    for (own, tracks) in values.iter_mut().zip(&variable_table.values) {
        for (column, track) in tracks {
            own.insert(*column, track.iter().map(|(step, value)| (step, texts.place(value))).collect());
        }
    }
    let message = |event: &Event| match event.what {
        What::Send { from, to, arrival_ns, heartbeat, .. } => {
            Some((from, to, millis(event.time), millis(arrival_ns), u8::from(heartbeat)))
        }
        _ => None,
    };
    let role = variable_table.role(replay);
    let colours = role.iter().flat_map(|role| &role.colours);
    let parts = [
        ("tones", text(NodeStatus::ALL.map(|status| (status.name(), status.colour().to_string())))),
        ("nodes", text(Vec::from_iter(nodes))),
        ("edges", text(&replay.edges)),
        ("signs", text(Vec::from_iter(story.signs.iter().map(|((sign, link), turns)| (sign, link, turns))))),
        ("looks", text(Vec::from_iter(appearances))),
        ("steps", text(Vec::from_iter(steps))),
        ("lines", text(lines)),
        ("columns", text(&variable_table.columns)),
        ("values", text(values)),
        ("role", text(role.as_ref().map(|role| role.column))),
        ("roles", text(Vec::from_iter(colours.map(|(name, colour)| (name, colour.to_string()))))),
        ("texts", text(texts.all)),
        ("messages", text(Vec::from_iter(replay.events.iter().filter_map(message)))),
        ("opening", text(story.failure().unwrap_or_else(|| story.spotlight()))),
    ];
    format!("{{{}}}", parts.map(|(name, part)| format!("\"{name}\":{part}")).join(","))
}

/// A tree of JSON values would take ten times the memory.
fn text(part: impl Serialize) -> String {
    serde_json::to_string(&part).expect("plain data")
}

fn millis(time: u64) -> f64 {
    Duration(time).as_millis()
}
