//! The `network` key: settings for every link, and entries that change some.

use faultgap_settings::{Bandwidth, Duration, Files, Problem, Within};
use faultgap_topology::{Graph, MatrixSpec, NodeName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Chance, Latency, LinkChoice,
    changes::{Changes, LinkLatency},
    jitter::Jitter,
    stack::Layer,
};

/// How links treat messages.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct NetworkSettings {
    /// The delay of each message.
    pub latency: Latency,
    /// A duration spreads each delay evenly, up to that far either way. A distribution's draw is added to it.
    pub jitter: Option<Latency>,
    /// Which messages are lost.
    pub loss: Chance,
    /// Which messages are sent twice.
    pub duplicate: Chance,
    /// Which messages are held back, so that later ones overtake them.
    pub reorder: Chance,
    /// How long they are held back. By default, uniform up to ten mean latencies.
    pub reorder_delay: Option<Latency>,
    /// Which messages arrive with wrong contents.
    pub corrupt: Chance,
    /// Whether a message waits for those sent before it on its link.
    pub fifo: bool,
    /// The rate at which each direction of a link sends. By default, sending takes no time.
    pub bandwidth: Option<Bandwidth>,
    /// How many messages may wait behind the one being sent. Any more are dropped. By default, there is no limit.
    pub queue: Option<u32>,
    /// The bytes in a message. By default, each message's encoded size.
    pub message_size: Option<u32>,
    /// A file of latencies between groups, or between nodes. It goes over `latency`.
    pub matrix: Option<MatrixSpec>,
    /// Links that differ from the rest. Later entries win.
    pub links: Vec<LinkOverride>,
}

impl Default for NetworkSettings {
    fn default() -> Self {
        Self {
            latency: Latency::Uniform { min: Duration::from_millis(5), max: Duration::from_millis(15) },
            jitter: None,
            loss: Chance::NEVER,
            duplicate: Chance::NEVER,
            reorder: Chance::NEVER,
            reorder_delay: None,
            corrupt: Chance::NEVER,
            fifo: false,
            bandwidth: None,
            queue: None,
            message_size: None,
            matrix: None,
            links: Vec::new(),
        }
    }
}

/// Settings for some links. Those left out are the network's.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkOverride {
    /// A name by which `sweep` can reach this entry.
    name: Option<String>,
    /// The two ends, for both directions. Each is a node or a group.
    between: Option<[NodeName; 2]>,
    /// The sender or senders, for one direction.
    from: Option<NodeName>,
    /// The receiver or receivers, for one direction.
    to: Option<NodeName>,
    /// As `network.latency`.
    latency: Option<Latency>,
    /// As `network.jitter`.
    jitter: Option<Latency>,
    /// As `network.loss`.
    loss: Option<Chance>,
    /// As `network.duplicate`.
    duplicate: Option<Chance>,
    /// As `network.reorder`.
    reorder: Option<Chance>,
    /// As `network.corrupt`.
    corrupt: Option<Chance>,
    /// As `network.fifo`.
    fifo: Option<bool>,
    /// As `network.bandwidth`.
    bandwidth: Option<Bandwidth>,
    /// As `network.queue`.
    queue: Option<u32>,
    /// As `network.message_size`.
    message_size: Option<u32>,
}

impl NetworkSettings {
    /// What a link has unless something goes over it.
    pub(super) fn base(&self, files: &Files) -> Result<Changes, Problem> {
        let everywhere = LinkOverride {
            latency: Some(self.latency.clone()),
            jitter: self.jitter.clone(),
            loss: Some(self.loss),
            duplicate: Some(self.duplicate),
            reorder: Some(self.reorder),
            corrupt: Some(self.corrupt),
            fifo: Some(self.fifo),
            bandwidth: self.bandwidth,
            queue: self.queue,
            message_size: self.message_size,
            ..LinkOverride::default()
        };
        everywhere.changes(files)
    }
}

impl LinkOverride {
    fn changes(&self, files: &Files) -> Result<Changes, Problem> {
        let chance = |chance: Option<Chance>, key: &str| chance.map(Chance::check).transpose().within(key);
        if self.message_size == Some(0) {
            return Err(Problem::at("message_size", "must be at least 1 byte"));
        }
        let latency = self.latency.as_ref().map(|latency| latency.prepare(files));
        let jitter = self.jitter.as_ref().map(|jitter| Jitter::new(jitter, files));
        Ok(Changes {
            latency: latency.transpose().within("latency")?.map(LinkLatency::Drawn),
            jitter: jitter.transpose().within("jitter")?,
            loss: chance(self.loss, "loss")?,
            duplicate: chance(self.duplicate, "duplicate")?,
            reorder: chance(self.reorder, "reorder")?,
            corrupt: chance(self.corrupt, "corrupt")?,
            fifo: self.fifo,
            bandwidth: self.bandwidth,
            queue: self.queue,
            message_size: self.message_size,
        })
    }

    /// `graph` is the only one that trials will have, if it `is_fixed`.
    pub(super) fn layer(&self, graph: &Graph, is_fixed: bool, files: &Files) -> Result<Layer, Problem> {
        let choice = LinkChoice { between: &self.between, from: &self.from, to: &self.to };
        let ends = choice.ends(graph)?.ok_or_else(LinkChoice::incomplete)?;
        if !ends.has_group {
            if !is_fixed {
                return Err(Problem::new("the topology is random, so a named link may not be an edge")
                    .hint("name groups, or use a topology that is the same in every trial"));
            }
            choice.resolve(graph)?;
        }
        let changes = self.changes(files)?;
        if changes.keys().is_empty() {
            return Err(
                Problem::new("this entry changes nothing").hint("add `latency` or `loss`, for example")
            );
        }
        Ok(Layer { ends, changes })
    }
}
