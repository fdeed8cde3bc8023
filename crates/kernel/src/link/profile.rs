//! The `network` key: defaults for every link, and overrides for some.

use std::collections::{BTreeMap, HashMap};

use faultgap_settings::{Duration, Files, Problem, Within};
use faultgap_topology::{Graph, LinkId, LinkTable, LinkTraits, NodeId, NodeName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Chance, Delay, Latency, chance::Threshold};
use crate::Time;

/// How links treat messages.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct NetworkSettings {
    /// The delay of each message.
    pub latency: Latency,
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
    /// Links that differ from the rest. Later entries win.
    pub links: Vec<LinkOverride>,
}

impl Default for NetworkSettings {
    fn default() -> Self {
        Self {
            latency: Latency::Uniform { min: Duration::from_millis(5), max: Duration::from_millis(15) },
            loss: Chance::NEVER,
            duplicate: Chance::NEVER,
            reorder: Chance::NEVER,
            reorder_delay: None,
            corrupt: Chance::NEVER,
            fifo: false,
            links: Vec::new(),
        }
    }
}

/// Settings for one link. Those left out are the network's.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkOverride {
    /// A name by which `sweep` can reach this entry.
    name: Option<String>,
    /// The two ends, for both directions.
    between: Option<[NodeName; 2]>,
    /// The sender, for one direction.
    from: Option<NodeName>,
    /// The receiver, for one direction.
    to: Option<NodeName>,
    /// As `network.latency`.
    latency: Option<Latency>,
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
}

/// One edge, or one direction of it, as users name it.
pub struct LinkChoice<'a> {
    pub between: &'a Option<[NodeName; 2]>,
    pub from: &'a Option<NodeName>,
    pub to: &'a Option<NodeName>,
}

impl LinkChoice<'_> {
    /// The chosen directions. None is named if all three keys are absent.
    pub fn resolve(&self, graph: &Graph) -> Result<Vec<LinkId>, Problem> {
        match (self.between, self.from, self.to) {
            (Some([a, b]), None, None) => {
                graph.find_link(a, b).map(|link| vec![link, graph.reverse(link)]).within("between")
            }
            (None, Some(from), Some(to)) => {
                graph.find(from).within("from")?;
                graph.find_link(from, to).map(|link| vec![link]).within("to")
            }
            (None, None, None) => Ok(Vec::new()),
            _ => Err(Self::incomplete()),
        }
    }

    pub fn incomplete() -> Problem {
        Problem::new("no single link is named").hint("give `between: [a, b]`, or both `from` and `to`")
    }
}

/// The checked settings of one direction of a link.
#[derive(Clone, Debug)]
pub(crate) struct Profile {
    pub latency: Delay,
    pub loss: Chance,
    pub duplicate: Chance,
    pub reorder: Chance,
    pub corrupt: Chance,
    pub fifo: bool,
    /// The loss rate, if latency and independent loss are all that this link does.
    pub only_loss: Option<Threshold>,
}

impl Profile {
    fn with(&self, changes: &LinkOverride, files: &Files) -> Result<Self, Problem> {
        let chance = |new: Option<Chance>, old: Chance, key: &str| new.unwrap_or(old).check().within(key);
        let latency =
            changes.latency.as_ref().map(|latency| latency.prepare(files)).transpose().within("latency")?;
        let mut profile = Self {
            latency: latency.unwrap_or_else(|| self.latency.clone()),
            loss: chance(changes.loss, self.loss, "loss")?,
            duplicate: chance(changes.duplicate, self.duplicate, "duplicate")?,
            reorder: chance(changes.reorder, self.reorder, "reorder")?,
            corrupt: chance(changes.corrupt, self.corrupt, "corrupt")?,
            fifo: changes.fifo.unwrap_or(self.fifo),
            only_loss: None,
        };
        let extras =
            [profile.duplicate, profile.reorder, profile.corrupt].iter().any(|extra| extra.rate() > 0.0);
        if !extras && !profile.fifo && !profile.loss.has_memory() {
            profile.only_loss = Some(Threshold::new(profile.loss.rate()));
        }
        Ok(profile)
    }

    pub fn has_memory(&self) -> bool {
        self.fifo || [self.loss, self.duplicate, self.reorder, self.corrupt].iter().any(|c| c.has_memory())
    }
}

/// The checked settings of every link.
#[derive(Clone, Debug)]
pub struct Links {
    /// The first is the network's own.
    pub(crate) profiles: Vec<Profile>,
    /// By ends rather than by link, since a fault may add edges and so renumber links.
    special: BTreeMap<(NodeId, NodeId), u32>,
    pub(crate) reorder_delay: Delay,
}

impl NetworkSettings {
    /// Checks the settings against `graph`. `from_file` goes over the defaults, and `links` over both.
    pub fn prepare(&self, graph: &Graph, from_file: &LinkTable, files: &Files) -> Result<Links, Problem> {
        let Self { loss, duplicate, reorder, corrupt, fifo, .. } = *self;
        let latency = self.latency.prepare(files).within("latency")?;
        let reorder_delay = match &self.reorder_delay {
            Some(delay) => delay.prepare(files).within("reorder_delay")?,
            None => Delay::holding_back(latency.mean),
        };
        let default = Profile { latency, loss, duplicate, reorder, corrupt, fifo, only_loss: None };
        let profiles = vec![default.with(&LinkOverride::default(), files)?];
        let mut links = Links { profiles, special: BTreeMap::new(), reorder_delay };

        let everywhere = |given: fn(&LinkTraits) -> bool| {
            graph.link_count() > 0
                && from_file.iter().filter(|traits| given(traits)).count() == graph.link_count() as usize
        };
        for (key, overruled) in [
            (
                "latency",
                self.latency != Self::default().latency && everywhere(|traits| traits.latency.is_some()),
            ),
            ("loss", loss != Chance::NEVER && everywhere(|traits| traits.loss.is_some())),
        ] {
            if overruled {
                return Err(Problem::unused(key, format!("the graph file gives the {key} of every link"))
                    .hint(format!("remove it, or add `{key}: ignore` to `topology`")));
            }
        }
        let mut alike = HashMap::new();
        for traits in from_file.iter() {
            let values = (traits.latency.map(|latency| latency.0), traits.loss.map(|loss| loss.0.to_bits()));
            if let Some(&profile) = alike.get(&values) {
                links.special.insert((graph.source(traits.link), graph.target(traits.link)), profile);
                continue;
            }
            let latency = traits.latency.map(|latency| Latency::Constant(latency.max(Duration(1))));
            let changes =
                LinkOverride { latency, loss: traits.loss.map(Chance::Independent), ..Default::default() };
            alike.insert(values, links.change(graph, traits.link, &changes, files)?);
        }
        for (index, changes) in self.links.iter().enumerate() {
            links.apply(graph, changes, files).within(format!("links.{index}"))?;
        }
        if self.reorder_delay.is_some() && links.profiles.iter().all(|profile| profile.reorder.rate() == 0.0)
        {
            return Err(Problem::unused("reorder_delay", "`reorder` is 0"));
        }
        Ok(links)
    }
}

impl Links {
    fn apply(&mut self, graph: &Graph, changes: &LinkOverride, files: &Files) -> Result<(), Problem> {
        let LinkOverride { between, from, to, latency, loss, duplicate, reorder, corrupt, fifo, .. } =
            changes;
        let chosen = LinkChoice { between, from, to }.resolve(graph)?;
        if chosen.is_empty() {
            return Err(LinkChoice::incomplete());
        }
        if latency.is_none()
            && fifo.is_none()
            && [loss, duplicate, reorder, corrupt].iter().all(|c| c.is_none())
        {
            return Err(
                Problem::new("this entry changes nothing").hint("add `latency` or `loss`, for example")
            );
        }
        chosen.into_iter().try_for_each(|link| self.change(graph, link, changes, files).map(drop))
    }

    fn change(
        &mut self,
        graph: &Graph,
        link: LinkId,
        changes: &LinkOverride,
        files: &Files,
    ) -> Result<u32, Problem> {
        let profile = self.special.entry((graph.source(link), graph.target(link))).or_insert(0);
        self.profiles.push(self.profiles[*profile as usize].with(changes, files)?);
        *profile = self.profiles.len() as u32 - 1;
        Ok(*profile)
    }

    /// Each link's place in `profiles`. Empty if all links are alike.
    pub(crate) fn table(&self, graph: &Graph) -> Vec<u32> {
        let mut table = vec![0; if self.special.is_empty() { 0 } else { graph.link_count() as usize }];
        for (&(from, to), &profile) in &self.special {
            table[graph.link(from, to).expect("overrides were checked against this graph") as usize] =
                profile;
        }
        table
    }

    /// The mean of `network.latency`, by which timers are scaled.
    pub fn unit(&self) -> Time {
        self.profiles[0].latency.mean
    }

    /// Whether some link may garble a message.
    pub fn corrupts(&self) -> bool {
        self.profiles.iter().any(|profile| profile.corrupt.rate() > 0.0)
    }

    /// The mean latency of the slowest link.
    pub fn slowest_mean(&self) -> Time {
        self.profiles.iter().map(|profile| profile.latency.mean).max().unwrap_or_default()
    }

    /// The longest that a message can be in flight, provided that there is such a bound, that every message
    /// arrives intact, and that no message's fate depends on another's.
    pub fn independent_within(&self) -> Option<Time> {
        self.profiles.iter().try_fold(0, |longest: Time, profile| {
            let held = if profile.reorder.rate() > 0.0 { self.reorder_delay.longest? } else { 0 };
            let independent = !profile.has_memory() && profile.corrupt.rate() == 0.0;
            independent.then_some(longest.max(profile.latency.longest? + held))
        })
    }
}
