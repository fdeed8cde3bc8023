use clap::Args;
use faultgap_rules::{Description, ProtocolEntry, Wiring};
use faultgap_settings::{Entry, Files, Problem, choose, in_force, inline, read};
use faultgap_topology::{Graph, Shape};
use schemars::SchemaGenerator;

use crate::{Catalogue, Exit, Failure, terminal::print};

/// List the protocols and faults, with their options.
#[derive(Args)]
#[command(after_help = "Examples:\n  faultgap list\n  faultgap list crash")]
pub struct List {
    /// Show only this one, and say what its options mean.
    name: Option<String>,
}

impl List {
    pub fn execute(self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        let protocols =
            in_force(&catalogue.protocols).filter_map(|entry| self.describe(entry, runs_on(entry)));
        let faults = in_force(&catalogue.faults).filter_map(|entry| self.describe(entry, None));
        let sections = [("Protocols", protocols.collect::<String>()), ("Faults", faults.collect())];
        let sections: Vec<String> = sections
            .iter()
            .filter(|(_, body)| !body.is_empty())
            .map(|(title, body)| format!("{title}\n{body}"))
            .collect();
        if let (Some(name), []) = (&self.name, &sections[..]) {
            let names = catalogue
                .protocols
                .iter()
                .map(|entry| entry.name)
                .chain(catalogue.faults.iter().map(|entry| entry.name));
            return Err(Problem::unknown("protocol or fault", name, names).into());
        }
        print(sections.join("\n"))?;
        Ok(Exit::Done)
    }

    fn describe<T>(&self, entry: &Entry<T>, runs_on: Option<String>) -> Option<String> {
        if self.name.as_ref().is_some_and(|name| name != entry.name) {
            return None;
        }
        let schema = (entry.schema)(&mut SchemaGenerator::default());
        let options = schema.get("properties").and_then(|options| options.as_object()).into_iter().flatten();
        let mut lines = Vec::from_iter(runs_on);
        if self.name.is_some() {
            let meaning = |option: &serde_json::Value| {
                option["description"].as_str().unwrap_or_default().replace('\n', " ")
            };
            lines.extend(options.map(|(name, option)| format!("{name}: {}", meaning(option))));
        } else {
            let names: Vec<&str> = options.map(|(name, _)| name.as_str()).collect();
            lines.extend((!names.is_empty()).then(|| format!("options: {}", names.join(", "))));
        }
        Some(
            format!("  {:<27}{}\n", entry.name, entry.summary)
                + &lines.iter().map(|line| format!("{:29}{line}\n", "")).collect::<String>(),
        )
    }
}

/// Shapes, executions and defaults, for a protocol that can be made without options.
fn runs_on(entry: &ProtocolEntry) -> Option<String> {
    let (protocol, defaults) =
        choose("protocol", std::slice::from_ref(entry), &entry.name.into(), &Files::default()).ok()?;
    let Description { shape, models, wiring, .. } = protocol.describe();
    let shape = match shape {
        _ if matches!(wiring, Wiring::Line(_)) => "a line",
        _ if matches!(wiring, Wiring::Own(_)) => "a graph of its own",
        Shape::Tree => "trees",
        Shape::Ring => "rings",
        Shape::Complete => "complete graphs",
        Shape::Connected | Shape::Any => "any graph",
    };
    let ring = Graph::from_edges(5, (0..5).map(|node| (node, (node + 1) % 5)));
    let suits = |name: &&str| {
        read(&(*name).into()).map_or(true, |execution| {
            let refusal = protocol.assumptions(&ring, Some(&execution)).err();
            refusal.is_none_or(|problem| problem.key() != "execution")
        })
    };
    let executions: Vec<&str> =
        models.iter().flat_map(|model| model.names()).copied().filter(suits).collect();
    let executions = if executions.is_empty() { "no execution".to_owned() } else { executions.join(", ") };
    let defaults = defaults.is_mapping().then(|| format!("\n{:29}default: {}", "", inline(&defaults)));
    Some(format!("on {shape}; {executions}{}", defaults.unwrap_or_default()))
}
