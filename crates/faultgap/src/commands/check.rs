use clap::{Args, value_parser};
use faultgap_settings::{inline, write};
use faultgap_verify::{CheckOptions, Findings, Verdict};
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
  faultgap check scenario.yaml --containment --all-trees 8")]
pub struct Check {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Check only what follows a fault in a legitimate configuration, which reaches larger networks.
    #[arg(long)]
    containment: bool,
    /// Check every tree of up to N nodes, in place of the scenario's network.
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=14))]
    all_trees: Option<u32>,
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
        let options = CheckOptions { containment_only: self.containment, all_trees: self.all_trees };
        let mut verdicts =
            watched("configurations", |watch| faultgap_verify::check(&plan, catalogue, options, watch))?;
        // A verdict is worth printing even if its counterexample cannot be written.
        let saved =
            verdicts.iter_mut().flat_map(|verdict| &mut verdict.counterexample).try_for_each(|found| {
                self.file
                    .save(&found.scenario, &plan.manifest.name, "counterexample")
                    .map(|file| found.file = Some(file))
            });
        let passed = verdicts.iter().all(|verdict| verdict.passed);
        print(match &verdicts[..] {
            [only] if self.json => json(only),
            all if self.json => json(json!({"passed": passed, "cells": all})),
            all => all.iter().map(describe).collect::<Vec<_>>().join("\n"),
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

fn describe(verdict: &Verdict) -> String {
    let Findings { nodes, networks, .. } = verdict.findings;
    let place = match verdict.by_size.is_empty() {
        true => format!("{nodes} nodes"),
        false => format!("all {networks} trees of up to {nodes} nodes"),
    };
    let (protocol, daemon) = (inline(&verdict.protocol), inline(&write(&verdict.daemon)));
    let cell = if verdict.cell.is_empty() { String::new() } else { format!(" ({})", label(&verdict.cell)) };
    let mut text = format!("{protocol} on {place}, under the {daemon} daemon{cell}\n");
    text.extend(verdict.notes.iter().map(|note| format!("  note: {note}\n")));
    text.extend(facts(&verdict.findings).into_iter().map(|(name, value)| format!("  {name:<31}{value}\n")));
    for claim in &verdict.expectations {
        text += &format!("  {} {}\n", if claim.holds { "holds: " } else { "broken:" }, claim.claim);
    }
    text.extend(
        verdict.not_judged.iter().map(|open| format!("  not judged: {} ({})\n", open.claim, open.reason)),
    );
    let Some(found) = &verdict.counterexample else { return text + &closing(verdict) };
    text += &format!("Failed: {}.\n", found.reason);
    text.extend(found.trace.iter().map(|line| format!("  {line}\n")));
    text.extend(found.file.iter().map(|file| format!("Counterexample: {}\n", file.display())));
    text
}

/// The last line, where nothing was refuted.
fn closing(verdict: &Verdict) -> String {
    let scope = match &verdict.proved_only_for[..] {
        [] => String::new(),
        restrictions => format!(", for {} only", restrictions.join(" and ")),
    };
    match verdict.not_judged.len() {
        0 => format!("Passed{scope}.\n"),
        open => format!(
            "No flaw found{scope}. Expectations not judged: {open} of {}; `faultgap run` tests them.\n",
            open + verdict.expectations.len()
        ),
    }
}

fn facts(findings: &Findings) -> Vec<(String, String)> {
    let bound = |most: Option<u64>| most.map_or("no bound".to_owned(), |most| most.to_string());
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
        let surely =
            if found.census.converges && found.worst_steps.is_none() { ", with probability 1" } else { "" };
        add("converges", Some(yes_or_no(found.census.converges) + surely));
        add("deadlock", Some(yes_or_no(found.census.deadlock)));
        add("class of stabilization", Some(inline(&write(&found.census.class))));
        add("worst steps", Some(bound(found.worst_steps)));
        add("worst moves", Some(bound(found.worst_moves)));
        add(
            "largest expected steps",
            found.max_expected_steps.zip(found.max_expected_steps_error).map(estimate),
        );
        add("mean steps, uniform daemon", found.mean_steps.zip(found.mean_steps_error).map(estimate));
        let names = |nodes: &Vec<_>| if nodes.is_empty() { "none".to_owned() } else { inline(&write(nodes)) };
        add("nodes that can starve", found.starving.as_ref().map(names));
        add("legitimate states connected", found.legitimate_connected.map(yes_or_no));
    }
    if let Some(found) = &findings.containment {
        add(
            "faults tried",
            Some(format!("{}, in {} legitimate configurations", found.cases, found.legitimate)),
        );
        add("always recovers", Some(yes_or_no(found.recovers)));
        found.worst.iter().for_each(|(column, most)| add(&format!("  {column}"), Some(bound(*most))));
    }
    facts
}
