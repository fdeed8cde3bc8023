//! What a fault script can ask about the network's graph, at any time.

use faultgap_kernel::Stream;
use faultgap_topology::{Graph, LinkId, NodeId};
use mlua::{Lua, Value};

use crate::{
    random::{self, RANDOM},
    vm::{Answer, Host, Result, Values, unavailable},
};

pub const METHODS: &[&str] = &["nodes", "neighbours", "name", "find"];

/// Answers one of [`METHODS`]. Nothing else is available.
pub fn serve(graph: &Graph, method: &'static str, arguments: Values) -> Result<Answer> {
    if !METHODS.contains(&method) {
        return Err(unavailable(method));
    }
    let (lua, arguments) = (arguments.lua, arguments.of_method("world", method)?);
    Ok(match method {
        "nodes" => graph.node_count().into(),
        "neighbours" => list(lua, graph.neighbours(node(graph, arguments)?))?,
        "name" => Answer::Value(Value::String(lua.create_string(graph.name(node(graph, arguments)?).0)?)),
        _ => graph.find(&arguments.setting(0)?)?.into(),
    })
}

/// The node that the first argument is.
pub fn node(graph: &Graph, arguments: Values) -> Result<NodeId> {
    Ok(arguments.get(0).whole("a node", 0, i64::from(graph.node_count()) - 1)? as NodeId)
}

/// The link from the first argument to the second.
pub fn link(graph: &Graph, arguments: Values) -> Result<LinkId> {
    let (from, to) = (node(graph, arguments)?, node(graph, arguments.rest())?);
    Ok(graph.link(from, to).ok_or_else(|| format!("no edge joins {from} and {to}"))?)
}

pub fn list(lua: &Lua, nodes: &[NodeId]) -> Result<Answer> {
    Ok(Answer::Value(Value::Table(lua.create_sequence_from(nodes.iter().copied())?)))
}

/// Serves `withhold`, which runs before there is anything but a graph.
pub struct GraphHost<'a> {
    pub graph: &'a Graph,
    pub draws: Stream,
}

impl Host for GraphHost<'_> {
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        match function {
            RANDOM => random::draw(arguments, &mut self.draws),
            _ => serve(self.graph, function, arguments),
        }
    }
}
