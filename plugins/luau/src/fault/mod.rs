//! `faultgap.fault`: a fault model. It has one machine for each trial, so its variables last from strike to strike.

mod compiled;
mod graph;
mod passage;
mod world;

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use faultgap_kernel::{
    Key,
    fault::{FaultModel, Mode, Target, World},
};
use faultgap_settings::{Mapping, Problem, Within};
use faultgap_topology::{Graph, NodeId, Shape};
use serde::Deserialize;
use world::Session;

use crate::{
    data::Callable,
    script::{Loaded, Script},
    vm::{self, Argument},
};

/// The table that a script gives to `faultgap.fault`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declaration {
    #[serde(default)]
    needs: Vec<Need>,
    #[serde(default)]
    endless: bool,
    #[serde(rename = "strike")]
    _strike: Callable,
    withhold: Option<Callable>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Need {
    Messages,
    Leaders,
}

/// What the rest of the cell offers the script.
#[derive(Default)]
struct TargetFacts {
    /// Why nothing can act on messages or clocks, if that is so.
    without_messages: Option<String>,
    keeps_shape: bool,
    variables: Vec<&'static str>,
    modes: BTreeMap<String, Mode>,
}

struct Scripted {
    script: Script,
    declaration: Declaration,
    target: Arc<TargetFacts>,
}

pub fn model(loaded: Loaded) -> Result<(Box<dyn FaultModel>, Mapping), Problem> {
    let (script, declaration, resolved) = loaded.declare(Ok)?;
    Ok((Box::new(Scripted { script, declaration, target: Arc::default() }), resolved))
}

impl FaultModel for Scripted {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        for need in &self.declaration.needs {
            match need {
                Need::Messages => target.need_messages()?,
                Need::Leaders if target.has_leaders => {}
                Need::Leaders => {
                    Err(Problem::at("path", "this fault aims at a leader, and the protocol has none"))?
                }
            }
        }
        for (name, victims) in &self.script.options.victims {
            victims.check_here(target).within(name)?;
        }
        let mode = |(name, options): &(String, _)| Ok((name.clone(), (target.mode)(options).within(name)?));
        self.target = Arc::new(TargetFacts {
            without_messages: target.need_messages().err().map(|problem| problem.message),
            keeps_shape: matches!(target.shape, Shape::Tree | Shape::Ring),
            variables: target.variables.iter().map(|&(name, _)| name).collect(),
            modes: self.script.options.modes.iter().map(mode).collect::<Result<_, Problem>>()?,
        });
        Ok(())
    }

    fn strike(&self, world: &mut World) {
        let start = || {
            self.script.start(|instance| {
                Session::new(instance, self.target.clone(), &self.script.options.names).map(Rc::new)
            })
        };
        match &*world.memory(start) {
            Ok(session) => session.strike(world),
            Err(reason) => world.fail(reason.clone()),
        }
    }

    fn is_endless(&self) -> bool {
        self.declaration.endless
    }

    fn withhold(&self, graph: &Graph, key: Key) -> Result<Vec<(NodeId, NodeId)>, String> {
        if self.declaration.withhold.is_none() {
            return Ok(Vec::new());
        }
        self.script.start(|instance| {
            let vm = &instance.vm;
            let handler = vm.required_handler(&instance.declaration, "withhold")?;
            let methods = vm.keep(vm.library(graph::METHODS)?)?;
            let arguments = [Argument::Kept(&methods), Argument::Kept(&instance.options)];
            let host = &mut graph::GraphHost { graph, draws: key.stream() };
            let edges = vm.call(&handler, arguments, host, |results| {
                let edges: Vec<(NodeId, NodeId)> = results.setting(0)?;
                edges.into_iter().map(|edge| self.check_edge(edge, graph)).collect()
            });
            Ok(vm.verdict(edges)?)
        })
    }
}

impl Scripted {
    fn check_edge(&self, (a, b): (NodeId, NodeId), graph: &Graph) -> vm::Result<(NodeId, NodeId)> {
        if a == b || a.max(b) >= graph.node_count() {
            Err(format!("{a} and {b} are not two nodes of the network").into())
        } else if self.target.keeps_shape && graph.link(a, b).is_none() {
            Err(format!("a new edge from {a} to {b} would break the shape that the protocol needs").into())
        } else {
            Ok((a, b))
        }
    }
}
