use std::num::NonZeroUsize;

use clap::{Args, value_parser};
use faultgap_metrics::Conclusion;
use faultgap_settings::{inline, write};
use faultgap_verify::{CheckOptions, CheckResult, Coverage, Family, Findings};
use serde_json::json;

use crate::{
    Catalogue, Exit, Failure,
    args::ScenarioArgs,
    files::FileArgs,
    progress::watched,
    terminal::{json, label, print, yes_or_no},
};

/// Prove or refute stabilization and containment on a small network, with exact worst cases.
#[derive(Args)]
#[command(after_help = "Examples:
  faultgap check scenario.yaml --set topology.nodes=6 --json
  faultgap check scenario.yaml --containment --all-trees 8 --no-expect")]
pub struct Check {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Check only what follows a fault in a legitimate configuration, which reaches larger networks.
    #[arg(long)]
    containment: bool,
    /// Check every tree of up to N nodes, in place of the scenario's network.
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=14))]
    all_trees: Option<u32>,
    /// Check every connected graph of up to N nodes, in place of the scenario's network.
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=7), conflicts_with = "all_trees")]
    all_graphs: Option<u32>,
    /// Worker threads. By default, one for each core. The result is the same with any number.
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Ask only about stabilization, and leave out the scenario's `expect`.
    #[arg(long)]
    no_expect: bool,
    /// Print the verdicts as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    file: FileArgs,
}

impl Check {
    pub fn execute(mut self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        spare_memory();
        self.file.check()?;
        let plan = self.scenario.lenient_plan(catalogue)?;
        let options = CheckOptions {
            containment_only: self.containment,
            family: self.all_trees.map(Family::Trees).or(self.all_graphs.map(Family::Graphs)),
            jobs: self.jobs,
            no_expect: self.no_expect,
        };
        let mut verdicts =
            watched("configurations", |watch| faultgap_verify::check(&plan, catalogue, options, watch))?;
        // A verdict is worth printing even if its counterexample cannot be written.
        let saved =
            verdicts.iter_mut().flat_map(|verdict| &mut verdict.counterexample).try_for_each(|found| {
                self.file
                    .save(&found.scenario, &plan.manifest.name, "counterexample")
                    .map(|file| found.file = Some(file))
            });
        let conclusion = Conclusion::of_all(verdicts.iter().map(|verdict| verdict.conclusion));
        let passed = conclusion.holds();
        print(match &verdicts[..] {
            [only] if self.json => json(only),
            all if self.json => json(json!({"passed": passed, "conclusion": conclusion, "cells": all})),
            all => all.iter().map(|verdict| describe(verdict, options.family)).collect::<Vec<_>>().join("\n"),
        })?;
        saved.map(|()| Exit::of(passed))
    }
}

/// Memory is what limits a check. Outgrown tables and half-used huge pages would add half to it, and save little time.
fn spare_memory() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

fn describe(verdict: &CheckResult, family: Option<Family>) -> String {
    let Findings { nodes, networks, .. } = verdict.findings;
    let place = match family {
        None => format!("{nodes} nodes"),
        Some(family) => format!("all {}s of up to {nodes} nodes, in {networks} numberings", family.noun()),
    };
    let daemon = verdict.daemon.map(|daemon| format!("under the {} daemon", inline(&write(&daemon))));
    let (protocol, daemon) =
        (inline(&verdict.protocol), daemon.unwrap_or_else(|| "in every order of events".to_owned()));
    let cell = if verdict.cell.is_empty() { String::new() } else { format!(" ({})", label(&verdict.cell)) };
    let mut text = format!("{protocol} on {place}, {daemon}{cell}\n");
    text.extend(verdict.notes.iter().map(|note| format!("  note: {note}\n")));
    text.extend(facts(&verdict.findings).into_iter().map(|(name, value)| format!("  {name:<31}{value}\n")));
    text += &describe_coverage(&verdict.covers);
    text.extend(
        verdict.properties.map(|found| format!("  {}: the protocol's own properties\n", found.words())),
    );
    for claim in &verdict.expectations {
        let cause = claim.cause.as_ref().map_or(String::new(), |cause| format!(" ({cause})"));
        text += &format!("  {}: {}{cause}\n", claim.conclusion.words(), claim.claim);
    }
    let cause = verdict.cause.as_deref().unwrap_or_default();
    text += &match (verdict.conclusion, &verdict.proved_only_for[..]) {
        (Conclusion::Holds, []) => "Passed.\n".to_owned(),
        (Conclusion::Holds, restrictions) => format!("Passed, for {} only.\n", restrictions.join(" and ")),
        (Conclusion::NotShown, _) => format!("Not shown: {cause}.\n"),
        (Conclusion::Broken, _) => format!("Failed: {cause}.\n"),
    };
    if let Some(found) = &verdict.counterexample {
        text.extend(found.trace.iter().map(|line| format!("  {line}\n")));
        text.extend(found.file.iter().map(|file| format!("Counterexample: {}\n", file.display())));
    }
    text
}

pub(super) fn describe_coverage(covers: &Coverage) -> String {
    let parts = covers.parts().map(|(name, what)| format!("    {name:<14}{what}\n"));
    format!("  covers\n{}", parts.concat())
}

fn facts(findings: &Findings) -> Vec<(String, String)> {
    let bound = |column: &str, most: Option<u64>| {
        let worst = findings.worst_networks.iter().find(|network| network.column == column).map(|network| {
            let edges: Vec<_> = network.edges.iter().map(|(a, b)| format!("{a}-{b}")).collect();
            let identifiers = network.identifiers.as_ref().map(|all| format!(" with identifiers {all:?}"));
            format!(", on {}{}", edges.join(" "), identifiers.unwrap_or_default())
        });
        most.map_or("no bound".to_owned(), |most| most.to_string()) + &worst.unwrap_or_default()
    };
    let estimate = |(value, error): (f64, f64)| format!("{value:.6} ± {:.0e}", 1.5 * (error + 5e-7));
    let mut facts = Vec::new();
    let mut add =
        |name: &str, value: Option<String>| facts.extend(value.map(|value| (name.to_owned(), value)));
    if let Some(found) = &findings.stabilization {
        add(
            "configurations",
            Some(format!("{}, of which {} legitimate", found.census.configurations, found.census.legitimate)),
        );
        add("closure", Some(yes_or_no(found.census.closure)));
        let surely = if found.census.converges && found.census.randomized && found.worst_steps.is_none() {
            ", with probability 1"
        } else {
            ""
        };
        add("converges", Some(yes_or_no(found.census.converges) + surely));
        add("deadlock", Some(yes_or_no(found.census.deadlock)));
        add("class of stabilization", Some(inline(&write(&found.census.class))));
        add("worst steps", Some(bound("worst_steps", found.worst_steps)));
        add("worst moves", Some(bound("worst_moves", found.worst_moves)));
        add("worst rounds", Some(bound("worst_rounds", found.worst_rounds)).filter(|_| findings.nodes <= 64));
        add(
            "largest expected steps",
            found.max_expected_steps.zip(found.max_expected_steps_error).map(estimate),
        );
        add("mean steps, uniform daemon", found.mean_steps.zip(found.mean_steps_error).map(estimate));
        if let Some(within) = found.within {
            let chances = within
                .chance
                .zip(within.miss)
                .map(|(chance, miss)| format!("{chance:.9}, or all but {miss:.6e}"));
            add(&format!("settled within {} steps", within.steps), chances);
            add(
                &format!("least chance within {} steps", within.steps),
                Some(format!("{:.9}", within.least_chance)),
            );
        }
        let names = |nodes: &Vec<_>| if nodes.is_empty() { "none".to_owned() } else { inline(&write(nodes)) };
        add("nodes that can starve", found.starving.as_ref().map(names));
        add("legitimate states connected", found.legitimate_connected.map(yes_or_no));
    }
    if let Some(found) = &findings.orders {
        add("configurations", Some(found.explored.to_string()));
        add("most events to reach one", Some(found.depth.to_string()));
    }
    if let Some(found) = &findings.containment {
        let plural = if found.legitimate == 1 { "" } else { "s" };
        add(
            "faults tried",
            Some(format!("{}, in {} legitimate configuration{plural}", found.cases, found.legitimate)),
        );
        add("always recovers", Some(yes_or_no(found.recovers)));
        found.worst.iter().for_each(|(column, most)| add(&format!("  {column}"), Some(bound(column, *most))));
    }
    facts
}
