//! The run that leads to a broken invariant.
//!
//! Rows do not remember where they came from, which would add a quarter to their memory. Each level is searched
//! again instead, for a row that leads to the one found in the next.

use std::ops::Range;

use faultgap_rules::actors::{Actors, Event, Local, Stopped};
use faultgap_topology::{Graph, LinkId, NodeId};

use super::stepper::{StepError, Stepper, Taken};
use crate::rows::{Batch, Id};

#[derive(Clone, Debug)]
pub struct Witness {
    pub invariant: &'static str,
    /// What the nodes hold before they start.
    pub start: Vec<Local>,
    /// Their starts come first.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub node: NodeId,
    pub event: Event,
    /// For a message: its link, and how many were sent on that link before it.
    pub message: Option<(LinkId, u32)>,
    pub draws: Vec<Option<i64>>,
    pub after: Local,
}

/// A step, in numbers.
struct Hop {
    node: NodeId,
    event: u32,
    is_copy: bool,
    local: u32,
    sends: Vec<(LinkId, u32)>,
    draws: Vec<Option<i64>>,
    broken: Option<&'static str>,
}

/// The first step from a row that `fits`.
fn hop(stepper: &mut Stepper, id: Id, fits: impl Fn(&Taken) -> bool) -> Result<Option<Hop>, StepError> {
    let mut found = None;
    stepper.steps(id, &mut Batch::default(), &mut |taken| {
        if found.is_none() && fits(&taken) {
            let Taken { node, event, is_copy, reply, broken, .. } = taken;
            let (sends, draws) = (reply.sends.clone(), reply.draws.clone());
            found = Some(Hop { node, event, is_copy, local: reply.local, sends, draws, broken });
        }
    })?;
    Ok(found)
}

/// `last` is one step beyond the finished `levels`, and a step from it breaks an invariant.
pub fn witness(stepper: &mut Stepper, levels: &[Range<Id>], last: Id) -> Result<Witness, StepError> {
    let breaking = hop(stepper, last, |taken| taken.broken.is_some())?;
    let breaking =
        breaking.ok_or_else(|| Stopped::Failed("an invariant gave two answers for one step".to_owned()))?;
    let invariant = breaking.broken.expect("it was picked for that");
    let mut hops = vec![breaking];
    for level in levels.iter().rev() {
        let later = stepper.words.clone();
        let found = level.clone().find_map(|id| hop(stepper, id, |taken| taken.words == later).transpose());
        hops.push(found.expect("every row was reached from the level before it")?);
    }

    let (start, graph, names) = (stepper.locals(&stepper.row), stepper.task.graph, stepper.names());
    // For each link, the event of each message sent, until it can no longer arrive.
    let mut sent = vec![Vec::<Option<u32>>::new(); graph.link_count() as usize];
    let step = |hop: Hop| {
        let event = names.events[hop.node as usize].get(hop.event).clone();
        let mut message = None;
        if let Event::Message(port, _) = event {
            let link = graph.reverse(graph.links(hop.node).start + port);
            let sent = &mut sent[link as usize];
            let place = sent.iter().position(|&held| held == Some(hop.event)).expect("it is in flight");
            let first_gone = if (stepper.task.keeps_order)(link) { 0 } else { place };
            sent[first_gone..place + usize::from(!hop.is_copy)].fill(None);
            message = Some((link, place as u32));
        }
        hop.sends.iter().for_each(|&(link, event)| sent[link as usize].push(Some(event)));
        let after = names.locals[hop.node as usize].get(hop.local).clone();
        Step { node: hop.node, event, message, draws: hop.draws, after }
    };
    Ok(Witness { invariant, start, steps: hops.into_iter().rev().map(step).collect() })
}

impl Witness {
    /// The steps that follow the starts of the nodes.
    pub fn events(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.event != Event::Start)
    }

    /// The run in words: a line for the start, and one for each event.
    pub fn trace(&self, graph: &Graph, actors: &dyn Actors) -> Vec<String> {
        let mut started = self.start.clone();
        for step in self.steps.iter().filter(|step| step.event == Event::Start) {
            started[step.node as usize] = step.after.clone();
        }
        let state = |(node, local): (NodeId, &Local)| {
            format!("{}: {}", graph.name(node), actors.show(node, &local.values))
        };
        let mut lines = vec![format!(
            "start  {}",
            graph.nodes().zip(&started).map(state).collect::<Vec<_>>().join(" | ")
        )];
        for (index, step) in self.events().enumerate() {
            let what = match &step.event {
                Event::Message(port, message) => {
                    let is_copy = self.events().take(index).any(|earlier| earlier.message == step.message);
                    let sender = graph.name(graph.neighbours(step.node)[*port as usize]);
                    let again = if is_copy { " again" } else { "" };
                    format!("gets {} from {sender}{again}", actors.show_message(message))
                }
                Event::Timer(timer) => format!("times out ({})", actors.timer_name(*timer)),
                Event::Crash => "crashes".to_owned(),
                Event::Recover => "recovers".to_owned(),
                Event::Start => unreachable!("starts are left out"),
            };
            let after = actors.show(step.node, &step.after.values);
            lines.push(format!("{:>5}  node {} {what} -> {after}", index + 1, graph.name(step.node)));
        }
        lines.push(format!("       `{}` is broken", self.invariant));
        lines
    }
}
