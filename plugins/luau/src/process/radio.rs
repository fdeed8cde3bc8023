//! What a node of a plain process can do while one of its handlers runs.

use faultgap_kernel::{Key, Network};
use faultgap_rules::Node;
use faultgap_topology::NodeId;

use crate::{
    data::millis,
    numbers::Numbers,
    random::{self, RANDOM},
    variables::Slot,
    vm::{Answer, Host, Result, Values, unavailable},
};

pub const METHODS: &[&str] = &["send", "broadcast", "set_timer", "cancel_timer", "now"];
pub const TIMERS: u32 = 4;

/// Each node's own stream of draws.
pub struct Dice {
    pub key: Key,
    pub thrown: Vec<u32>,
}

impl Dice {
    fn throw(&mut self, node: NodeId, arguments: Values) -> Result<Answer> {
        let thrown = &mut self.thrown[node as usize];
        *thrown = thrown.wrapping_add(1);
        random::draw(arguments, &mut self.key.at_pair(node, *thrown).stream())
    }
}

pub struct Radio<'a> {
    pub node: NodeId,
    pub dice: &'a mut Dice,
    pub fields: &'a [Slot],
    /// `None` in `init`, which may draw but not act.
    pub network: Option<&'a mut Network<Numbers>>,
}

impl Host for Radio<'_> {
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        if function == RANDOM {
            return self.dice.throw(self.node, arguments);
        }
        let Some(network) = self.network.as_deref_mut() else { return Err(unavailable(function)) };
        let node = Node::of(network.graph(), self.node);
        let own = || arguments.of_method("node", function);
        match function {
            "send" => {
                let link = network.graph().links(node.index).start
                    + own()?.get(0).ordinal("the port", node.degree)?;
                network.send(link, &compose(self.fields, own()?.rest(), node)?);
            }
            "broadcast" => network.broadcast(node.index, &compose(self.fields, own()?, node)?),
            "set_timer" => {
                let timer = own()?.get(0).ordinal("the timer", TIMERS)?;
                network.set_timer(node.index, timer, own()?.get(1).span("the delay")?);
            }
            "cancel_timer" => network.cancel_timer(node.index, own()?.get(0).ordinal("the timer", TIMERS)?),
            "now" => return Ok(millis(network.now()).into()),
            _ => return Err(unavailable(function)),
        }
        Ok(Answer::Nothing)
    }
}

#[inline]
fn compose(fields: &[Slot], values: Values, node: Node) -> Result<Numbers> {
    if values.count() != fields.len() {
        return Err(
            format!("`message` declares {} fields, and {} are sent", fields.len(), values.count()).into()
        );
    }
    let mut message = Numbers::default();
    for (place, field) in fields.iter().enumerate() {
        message.0.push(field.admit(values.get(place), node)?);
    }
    Ok(message)
}
