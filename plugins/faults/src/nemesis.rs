//! A seeded mix of other faults, after the nemesis of Jepsen's tests.

use std::{collections::BTreeMap, sync::Arc};

use faultgap_kernel::{
    Key,
    fault::{DefaultNames, FaultModel, Target, World},
};
use faultgap_settings::{Anything, Duration, Mapping, Problem, Value, Within, read, split_choice};
use rand::seq::IndexedRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Nemesis {
    /// The faults of which each strike draws one. Each may have a `name` and a `weight`, but no schedule. By default,
    /// those that apply among a corruption, a crash, a pause, a partition in halves, a cut and heavy loss.
    #[schemars(with = "Option<Vec<BTreeMap<String, Anything>>>")]
    mix: Option<Vec<Value>>,
    #[serde(skip)]
    entries: Vec<MixEntry>,
}

struct MixEntry {
    name: Arc<str>,
    weight: f64,
    /// The fault's kind and options.
    choice: Value,
    model: Box<dyn FaultModel>,
}

/// The keys of an entry that are not its fault's.
#[derive(Deserialize)]
struct NameAndWeight {
    name: Option<String>,
    weight: Option<f64>,
}

/// Whatever lasts does so for 10 to 200 mean latencies.
fn usual_mix(target: &Target) -> Vec<Value> {
    let [least, most] = [10, 200].map(|units| Duration(target.unit.saturating_mul(units)).min(Duration::MAX));
    let (span, half) =
        (format!("for: {{kind: uniform, min: {least}, max: {most}}}"), target.graph.node_count() / 2);
    let mix = format!(
        "[corrupt, {{kind: crash, {span}}}, {{kind: pause, {span}}}, {{kind: partition, groups: [{{random: {half}}}, rest], {span}}},
          {{kind: cut, {span}}}, {{kind: degrade, loss: 50%, {span}}}]"
    );
    let mix: Vec<Value> = serde_yaml::from_str(&mix).expect("the usual mix is well formed");
    mix.into_iter().filter(|fault| (target.fault)(fault, target).is_ok()).collect()
}

fn entry(written: &Value, names: &mut DefaultNames, target: &Target) -> Result<MixEntry, Problem> {
    let mut choice = written.clone();
    let take = |key: &str| Some((key.into(), choice.as_mapping_mut()?.shift_remove(key)?));
    let NameAndWeight { name, weight } =
        read(&["name", "weight"].into_iter().filter_map(take).collect::<Mapping>().into())?;
    let (weight, model) = (weight.unwrap_or(1.0), (target.fault)(&choice, target)?);
    if !(0.0..=1e9).contains(&weight) {
        return Err(Problem::at("weight", "must be from 0 to 1e9"));
    }
    if !model.withhold(target.graph, Key::new(0, 0)).is_ok_and(|edges| edges.is_empty()) {
        return Err(Problem::new(
            "this fault keeps edges out of the network from the start, so it cannot be drawn",
        )
        .hint("list it beside the nemesis"));
    }
    let name = name.map_or_else(|| split_choice(&choice).map(|(kind, _)| names.next(&kind)), Ok)?;
    Ok(MixEntry { name: name.into(), weight, choice, model })
}

impl FaultModel for Nemesis {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        let mix = self.mix.clone().unwrap_or_else(|| usual_mix(target));
        let mut names = DefaultNames::beside(mix.iter().map(|entry| entry["name"].as_str())).within("mix")?;
        for (index, written) in mix.iter().enumerate() {
            self.entries.push(entry(written, &mut names, target).within(format!("mix.{index}"))?);
        }
        self.entries.retain(|entry| entry.weight > 0.0);
        match self.entries.is_empty() {
            true => Err(Problem::at("mix", "has no fault to draw").hint("list one with a weight above 0")),
            false => Ok(()),
        }
    }

    fn is_endless(&self) -> bool {
        self.entries.iter().any(|entry| entry.model.is_endless())
    }

    fn part(&self, name: &str) -> Option<Value> {
        self.entries.iter().find(|entry| *entry.name == *name).map(|entry| entry.choice.clone())
    }

    /// A fault that finds nothing to hit gives way to another draw among the rest.
    fn strike(&self, world: &mut World) {
        let (mut left, mut draws) = (Vec::from_iter(&self.entries), world.draws());
        while let Ok(&entry) = left.choose_weighted(&mut draws, |entry| entry.weight)
            && !world.delegate(&entry.name, &*entry.model)
        {
            left.retain(|other| other.name != entry.name);
        }
    }
}
