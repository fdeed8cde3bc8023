//! Runs the handlers of every node on the kernel.

mod checked;
mod clocks;
mod faults;
mod judge;
mod nodes;
mod outbox;
mod subject;
mod timetable;
mod warm_up;
mod watch;

use std::collections::{BTreeMap, BTreeSet};

pub use checked::Checked;
use faultgap_kernel::{
    Ending, Key, Network, Process, Record, Stage, Status, Stream, Subject, Timer,
    fault::{Disturbance, Scope},
    prefetch,
    trace::TimerEvent,
    whereabouts,
};
use faultgap_metrics::Kind;
use faultgap_observer::{ObserverSettings, Totals};
use faultgap_rules::{Description, Setup, Start};
use faultgap_state::{State, given_states, random_states};
use faultgap_topology::{LinkId, NodeId};
use judge::Judge;
pub use nodes::identified;
use nodes::{Event, Nodes};
use outbox::{NodeOutbox, trace_timer};
pub use timetable::Timetable;
use timetable::Timetabled;
use watch::{ProcessObserver, Trigger};

use crate::{Handlers, Kinds, Me, Tests};

type Net<H> = Network<<H as Handlers>::Message>;

pub struct Host<H: Handlers> {
    nodes: Nodes<H>,
    /// `None` if there are no tests and nothing is traced.
    watch: Option<Box<ProcessObserver<H>>>,
    /// While events are left, and once none is.
    statuses: [Status; 2],
    fields: <H::Message as Kinds>::Fields,
    /// What `prepare` needs.
    start_plan: Option<Box<StartPlan<H>>>,
    /// The faults of time 0 are over.
    started: bool,
    /// It does one job, which is over when nothing is left to happen, whether or not it was done right.
    runs_once: bool,
    /// The nodes were running before time 0.
    is_warm: bool,
    /// What a crashed or paused node has yet to be told: whether each of these links is there.
    untold: BTreeMap<LinkId, bool>,
    /// The nodes whose `start` waits until they can act.
    unstarted: BTreeSet<NodeId>,
    /// The link of the message that was garbled last, until that message arrives.
    garbled: Option<LinkId>,
    timetable: Option<Box<Timetable>>,
    /// There is a trace or a timetable, or the observer must hear of a garbled message.
    needs_detail: bool,
}

struct StartPlan<H: Handlers> {
    stage: Stage,
    start: Start,
    tests: Tests<H>,
    watched: ObserverSettings,
}

impl<H: Handlers> Host<H> {
    pub fn new(options: &H::Options, stage: &Stage, setup: &Setup) -> Self {
        let (nodes, tests) = (Nodes::<H>::new(options, stage, setup), H::tests(options));
        let Description { silent, runs_once, .. } = H::describe(options);
        let watched =
            ObserverSettings { silent, has_leaders: tests.is_leader.is_some(), window: setup.window };
        Self {
            fields: nodes.protocol.fields(),
            timetable: (!setup.timetable.is_empty()).then(|| {
                Box::new(Timetable::new(&nodes.protocol, &setup.timetable, &stage.graph).unwrap_or_default())
            }),
            nodes,
            watch: None,
            statuses: [Status::Busy, if silent { Status::Settled } else { Status::Busy }],
            start_plan: Some(Box::new(StartPlan {
                stage: stage.clone(),
                start: setup.start.clone(),
                tests,
                watched,
            })),
            started: false,
            runs_once,
            is_warm: false,
            untold: stage.absent_links().map(|link| (link, false)).collect(),
            unstarted: BTreeSet::new(),
            garbled: None,
            needs_detail: stage.trace.is_on() || !setup.timetable.is_empty(),
        }
    }

    /// Gives the nodes the states of a start that is random, or written out.
    fn set_states(&mut self, start: &Start, stage: &Stage, network: &mut Net<H>) {
        let (graph, key) = (&stage.graph, stage.key.named("start"));
        let variables = |node| self.nodes.protocol.variables(node);
        let states = match start {
            Start::Initial | Start::Legitimate => return,
            Start::Random { .. } => Ok(random_states(graph, variables, key)),
            Start::States { states } => given_states(graph, variables, states),
        };
        match states {
            Ok(states) => graph.nodes().zip(states).for_each(|(node, state)| self.nodes.write(node, state)),
            Err(problem) => self.nodes.fail(problem.to_string()),
        }
        if *start == (Start::Random { scope: Scope::Node }) {
            let links = (0..graph.link_count()).filter(|&link| self.nodes.presence.is_linked(link));
            links.for_each(|link| self.plant_garbage(link, key.named("links").at(link.into()), network));
        }
    }

    /// The quick path, on which nothing is traced and no message was garbled.
    #[inline(always)]
    fn act(
        &mut self,
        node: NodeId,
        network: &mut Net<H>,
        handler: impl FnOnce(&H, &mut Me<H>, &mut NodeOutbox<H, Net<H>>),
    ) {
        self.nodes.call(node, network, handler);
        if self.watch.as_ref().is_some_and(|watch| !watch.judge.is_unchanged(node, &self.nodes)) {
            self.observe(node, Trigger::Handler(""), network);
        }
    }

    #[cold]
    fn act_in_detail(&mut self, node: NodeId, event: Event<H::Message>, network: &mut Net<H>) {
        let (name, now) = (self.nodes.name(&event), network.now());
        match event {
            Event::Timer(timer) => {
                trace_timer(network.trace(), now, &self.nodes.protocol, node, timer, TimerEvent::Fired)
            }
            Event::Message(link, _) => self.note_garbled(node, link, network),
            Event::Start | Event::Link(..) => {}
        }
        self.needs_detail = network.trace().is_on() || self.timetable.is_some();
        self.handle(node, event, network);
        self.observe(node, Trigger::Handler(name), network);
    }

    fn handle(&mut self, node: NodeId, event: Event<H::Message>, network: &mut Net<H>) {
        match &mut self.timetable {
            Some(timetable) => self.nodes.handle(node, event, &mut Timetabled { timetable, network }),
            None => self.nodes.handle(node, event, network),
        }
    }

    /// Must follow whatever may have changed the node.
    #[inline(never)]
    fn observe(&mut self, node: NodeId, trigger: Trigger, network: &Net<H>) {
        if let Some(watch) = &mut self.watch {
            whereabouts::set_time(network.now());
            watch.note(network.now(), node, trigger, &mut self.nodes);
            self.update_statuses();
        }
    }

    #[inline]
    fn update_statuses(&mut self) {
        let Some(ProcessObserver { observer, judge, .. }) = self.watch.as_deref() else { return };
        self.statuses = match (judge.legitimate, observer.silent) {
            _ if observer.violation.is_some() => [Status::Stuck; 2],
            _ if self.runs_once || !judge.tests.judge() => return,
            (true, true) => [Status::Busy, Status::Settled],
            (true, false) => [Status::Settled; 2],
            (false, _) => [Status::Busy, Status::Stuck],
        };
    }
}

impl<H: Handlers> Process for Host<H> {
    type Message = H::Message;
    const TIMERS: u32 = if H::TIMERS.is_empty() { 1 } else { H::TIMERS.len() as u32 };

    fn subject(&mut self) -> &mut dyn Subject {
        self
    }

    fn prepare(&mut self, network: &mut Net<H>) {
        let StartPlan { stage, start, tests, watched } =
            *self.start_plan.take().expect("it is prepared once");
        self.set_states(&start, &stage, network);
        let is_watched = tests.judge()
            || !tests.invariants.is_empty()
            || tests.score.is_some()
            || stage.trace.is_on()
            || self.timetable.is_some();
        self.is_warm = start == Start::Legitimate;
        if !is_watched && !self.is_warm {
            return;
        }
        let mut judge = Judge::new(tests, &mut self.nodes);
        if self.is_warm {
            self.untold.clear();
            warm_up::run(&mut self.nodes, &mut judge, watched.silent, &stage, network);
        }
        self.watch =
            is_watched.then(|| Box::new(ProcessObserver::new(judge, &mut self.nodes, watched, &stage)));
        self.update_statuses();
    }

    fn start(&mut self, network: &mut Net<H>) {
        self.started = true;
        // Short trials spend much of their time here.
        let is_plain =
            self.watch.is_none() && self.untold.is_empty() && network.is_ordinary() && !self.is_warm;
        for node in network.graph().nodes() {
            if is_plain && self.unstarted.is_empty() && self.nodes.presence.is_up(node) {
                self.nodes.call(node, network, |protocol, me, out| protocol.start(me, out));
            } else {
                self.react(node, !self.is_warm, network);
            }
        }
    }

    #[inline(always)]
    fn on_message(&mut self, node: NodeId, link: LinkId, message: H::Message, network: &mut Net<H>) {
        if self.needs_detail {
            return self.act_in_detail(node, Event::Message(link, message), network);
        }
        let port = self.nodes.port(link);
        self.act(node, network, |protocol, me, out| protocol.on_message(me, port, message, out));
    }

    #[inline(always)]
    fn on_timer(&mut self, node: NodeId, timer: Timer, network: &mut Net<H>) {
        if self.needs_detail {
            return self.act_in_detail(node, Event::Timer(timer), network);
        }
        self.act(node, network, |protocol, me, out| protocol.on_timer(me, timer, out));
    }

    fn on_disturbance(&mut self, disturbance: &Disturbance, network: &mut Net<H>) {
        self.disturb(disturbance, network);
    }

    fn garble(&mut self, link: LinkId, message: &mut H::Message, draws: &mut Stream) {
        let graph = &self.nodes.graph;
        *message = Kinds::garbage(Some(&*message), &self.fields, graph, graph.target(link), draws);
        self.garbled = Some(link);
        self.needs_detail |= self.watch.is_some();
    }

    fn rekey(&mut self, key: Key, _: &mut Net<H>) {
        self.nodes.context.draws_key = key.named("draws");
    }

    fn on_discard(&mut self, _: LinkId, _: H::Message) {
        self.garbled = None;
    }

    #[inline(always)]
    fn status(&self, drained: bool) -> Status {
        if self.nodes.has_failed() { Status::Stuck } else { self.statuses[usize::from(drained)] }
    }

    #[inline]
    fn prefetch(&self, node: NodeId) {
        prefetch(&self.nodes.states, node as usize);
    }

    fn measure(&mut self, ending: &Ending, record: &mut Record, _: &Net<H>) {
        // Columns may not read the states at all, so a value outside its declaration is let through.
        self.nodes.graph.nodes().for_each(|node| _ = self.nodes.reveal(node));
        let nodes = &self.nodes;
        let totals = self.watch.as_ref().map_or(Totals::default(), |watch| watch.judge.totals);
        if let Some(watch) = &mut self.watch {
            let change = |node, old: &H::State| {
                let variables = nodes.protocol_of(node).variables(nodes.node(node));
                old.change(&nodes.states[node as usize], variables, nodes.node(node))
            };
            watch.observer.measure(nodes.edges(), change, record);
        }
        nodes.protocol.measure(&nodes.all(totals, &[]), record);
        if self.runs_once && !ending.recovered {
            // A job that is not over has no time yet.
            record.values.retain(|(metric, _)| metric.kind != Kind::Time);
        }
    }
}
