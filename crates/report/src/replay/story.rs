//! A replay's events as steps, and how each node looks after each of them.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::RangeInclusive,
};

use faultgap_results::{
    Outcome,
    replay::{Effect, Json, NodeState, Replay, Scene, What},
};
use serde::Serialize;
use serde_json::Value;

use super::{
    captions,
    narration::{Line, Narrator, Topic},
    steps::{self, Occurrence},
    variables::VariableTable,
};
use crate::chart::{
    canvas::{Colour, SOFT, UNCHANGED},
    style::colour,
};

/// What a node's colour says. Where several apply, the last does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeStatus {
    Calm,
    Changed,
    DroppedOut,
    Token,
    Inconsistent,
    Paused,
    Crashed,
}

impl NodeStatus {
    pub const ALL: [Self; 7] = [
        Self::Calm,
        Self::Changed,
        Self::DroppedOut,
        Self::Token,
        Self::Inconsistent,
        Self::Paused,
        Self::Crashed,
    ];

    pub fn colour(self) -> Colour {
        [UNCHANGED, colour(5), colour(4), colour(7), colour(0), colour(3), SOFT][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["unchanged", "changed", "dropped out", "holds a token", "inconsistent", "paused", "crashed"]
            [self as usize]
    }
}

/// What may be true of the link from one node to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LinkStatus {
    /// This is told of an edge, from its lower end.
    Absent,
    Disturbed,
    Cut,
    /// The first node suspects the second.
    Suspected,
}

pub type Link = (u32, u32);

#[derive(Clone, PartialEq)]
pub struct Appearance {
    pub status: NodeStatus,
    pub leader: bool,
    pub struck: bool,
    pub points_to: Option<u32>,
    pub variables: Option<Json>,
    counts: NodeCounts,
}

/// Sums over the shown nodes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct NodeCounts {
    pub inconsistent: u32,
    pub changed: u32,
    pub tokens: u32,
}

/// The first step is the opening, in which nothing happens.
pub struct Step {
    pub time: u64,
    pub lines: Vec<Line>,
    pub legitimate: Option<bool>,
    pub counts: NodeCounts,
}

impl Step {
    pub fn has(&self, topic: Topic) -> bool {
        self.lines.iter().any(|line| line.topic == topic)
    }
}

pub struct Story<'a> {
    pub replay: &'a Replay,
    /// Nodes contend for a channel, and lead until they drop out.
    pub is_contest: bool,
    pub steps: Vec<Step>,
    /// For each node, its appearances, each with the step at which it begins.
    pub appearances: Vec<Vec<(usize, Appearance)>>,
    pub variable_table: VariableTable,
    /// For each sign that a link ever has, the steps at which it comes and goes, in turn.
    pub signs: BTreeMap<(LinkStatus, Link), Vec<usize>>,
    /// Those of the last step so far.
    signs_now: BTreeSet<(LinkStatus, Link)>,
    places: HashMap<&'a Value, u32>,
}

impl<'a> Story<'a> {
    pub fn new(replay: &'a Replay) -> Self {
        let mut story = Self {
            replay,
            is_contest: replay.events.iter().any(|event| matches!(event.what, What::Bit { .. })),
            steps: Vec::new(),
            appearances: vec![Vec::new(); replay.nodes.len()],
            variable_table: VariableTable::default(),
            signs: BTreeMap::new(),
            signs_now: BTreeSet::new(),
            places: replay.nodes.iter().map(|node| &node.id).zip(0..).collect(),
        };
        let (mut scene, everyone) = (replay.opening.clone(), 0..replay.nodes.len() as u32);
        story.note_links(&scene);
        story.add_step(replay.from, Vec::new(), &scene, everyone.clone().collect());
        for (time, occurrences) in steps::split(replay) {
            let (before, mut narrator) =
                ((scene.disturbed, scene.harmed), Narrator::new(replay, story.is_contest));
            let (mut touched, mut links_changed) = (Vec::new(), false);
            for occurrence in occurrences {
                narrator.tell(occurrence, &scene);
                let Occurrence::Event(what) = occurrence else { continue };
                let absent = scene.absent.len();
                scene.apply(what);
                touched.extend(changed_nodes(what));
                links_changed |= scene.absent.len() != absent
                    || matches!(what, What::Interference { .. } | What::Lift { .. });
            }
            if (scene.disturbed, scene.harmed) != before {
                touched.extend(everyone.clone());
            }
            if links_changed {
                story.note_links(&scene);
            }
            story.add_step(time, narrator.finish(), &scene, touched);
        }
        if story.steps.len() == 1 || story.steps.last().is_some_and(|last| last.time < replay.until) {
            story.add_step(replay.until, Vec::new(), &scene, Vec::new());
        }
        let fails_here = replay.about.outcome == Outcome::Error && replay.until == replay.about.end;
        if let Some(last) = story.steps.last_mut().filter(|_| fails_here) {
            let text = format!("The trial ends in an error: {}", captions::error(replay));
            last.lines.push(Line { topic: Topic::Failure, nodes: Vec::new(), text });
        }
        story
    }

    /// Where a picture begins: at the fault in the spotlight, if there is one.
    pub fn spotlight(&self) -> usize {
        let (steps, time) = (&self.steps, self.replay.spotlight);
        let fault = steps.iter().position(|step| step.time == time && step.has(Topic::Fault));
        fault.unwrap_or_else(|| steps.partition_point(|step| step.time < time).saturating_sub(1))
    }

    pub fn failure(&self) -> Option<usize> {
        self.steps.iter().position(|step| step.has(Topic::Failure))
    }

    pub fn appearance(&self, node: usize, step: usize) -> &Appearance {
        let appearances = &self.appearances[node];
        &appearances[appearances.partition_point(|(from, _)| *from <= step) - 1].1
    }

    pub fn has_sign(&self, sign: LinkStatus, link: Link, step: usize) -> bool {
        self.signs
            .get(&(sign, link))
            .is_some_and(|turns| turns.partition_point(|turn| *turn <= step) % 2 == 1)
    }

    pub fn ever(&self, is: impl Fn(&Appearance) -> bool) -> bool {
        self.appearances.iter().flatten().any(|(_, appearance)| is(appearance))
    }

    pub fn ever_has(&self, sign: LinkStatus) -> bool {
        self.signs.keys().any(|(own, _)| *own == sign)
    }

    /// Makes `now` the links with that sign among those `within`, from the step that comes next.
    fn set_signs(&mut self, sign: LinkStatus, within: RangeInclusive<Link>, now: impl Iterator<Item = Link>) {
        let now: BTreeSet<_> = now.map(|link| (sign, link)).collect();
        let before: BTreeSet<_> =
            self.signs_now.range((sign, *within.start())..=(sign, *within.end())).copied().collect();
        for key in before.symmetric_difference(&now) {
            self.signs.entry(*key).or_default().push(self.steps.len());
            _ = self.signs_now.remove(key) || self.signs_now.insert(*key);
        }
    }

    fn note_links(&mut self, scene: &Scene) {
        let all = (0, 0)..=(u32::MAX, u32::MAX);
        self.set_signs(LinkStatus::Absent, all.clone(), scene.absent.iter().copied());
        for sign in [LinkStatus::Disturbed, LinkStatus::Cut] {
            let rules = scene
                .interferences
                .values()
                .filter(|(effect, _)| (*effect == Effect::Block) == (sign == LinkStatus::Cut));
            self.set_signs(sign, all.clone(), rules.flat_map(|(_, links)| links).copied());
        }
    }

    fn add_step(&mut self, time: u64, lines: Vec<Line>, scene: &Scene, mut touched: Vec<u32>) {
        let mut counts = self.steps.last().map(|step| step.counts).unwrap_or_default();
        touched.sort_unstable();
        touched.dedup();
        for node in touched {
            let state = &scene.nodes[node as usize];
            self.variable_table.note(self.replay, node, state, self.steps.len());
            let suspected = state.suspected.iter().map(|other| (node, *other));
            self.set_signs(LinkStatus::Suspected, (node, 0)..=(node, u32::MAX), suspected);
            let new = self.describe(node, state);
            let appearances = &mut self.appearances[node as usize];
            let old = appearances.last().map(|(_, appearance)| appearance);
            if old != Some(&new) {
                let old = old.map(|appearance| appearance.counts).unwrap_or_default();
                counts.inconsistent = counts.inconsistent + new.counts.inconsistent - old.inconsistent;
                counts.changed = counts.changed + new.counts.changed - old.changed;
                counts.tokens = counts.tokens + new.counts.tokens - old.tokens;
                appearances.push((self.steps.len(), new));
            }
        }
        self.steps.push(Step { time, lines, legitimate: scene.legitimate, counts });
    }

    fn describe(&self, node: u32, state: &NodeState) -> Appearance {
        let NodeState { marks, changed, paused, crashed, struck, .. } = *state;
        let last = self.appearances[node as usize].last().filter(|_| self.is_contest && !marks.leader);
        let is_out = last
            .is_some_and(|(_, appearance)| appearance.leader || appearance.status == NodeStatus::DroppedOut);
        let applies = [true, changed, is_out, marks.tokens > 0, marks.inconsistent, paused, crashed];
        let pointer = state.variables.as_ref().zip(self.replay.about.pointer.as_ref());
        let pointee =
            pointer.and_then(|(variables, name)| self.places.get(&variables.value()[name]).copied());
        Appearance {
            status: NodeStatus::ALL[applies.iter().rposition(|applies| *applies).unwrap_or(0)],
            leader: marks.leader,
            struck,
            points_to: pointee.filter(|pointee| *pointee != node),
            variables: state.variables.clone(),
            counts: NodeCounts {
                inconsistent: marks.inconsistent.into(),
                changed: changed.into(),
                tokens: marks.tokens.into(),
            },
        }
    }
}

fn changed_nodes(what: &What) -> &[u32] {
    match what {
        What::Fault { nodes, .. } => nodes,
        What::State { node, .. }
        | What::Move { node, .. }
        | What::Marks { node, .. }
        | What::Suspicion { node, .. }
        | What::Timer { node, .. } => std::slice::from_ref(node),
        _ => &[],
    }
}
