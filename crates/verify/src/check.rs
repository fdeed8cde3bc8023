//! `faultgap check`, cell by cell.

use std::sync::Arc;

use faultgap_check::{Adversary, Case, Containment, Flaw, Machine, Stabilization, Watch, Worst};
use faultgap_kernel::Record;
use faultgap_metrics as metrics;
use faultgap_results::Expectation;
use faultgap_rules::{ExecutionSettings, Setup, Start};
use faultgap_settings::{Duration, Problem, Value, inline, split_choice, write};
use faultgap_topology::{Graph, Shape};

use super::{
    Counterexample, Standalone, Verdict,
    claims::{Evidence, Standing, is_narrowed},
    map,
    standalone::parts::leaves_bits_to_chance,
    verdict::Findings,
};
use faultgap_campaign::{Catalogue, Cell, Exit, Failure, Plan};

/// What a check ranges over.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckOptions {
    /// Check what follows a fault, and not what follows every start.
    pub containment_only: bool,
    /// Check every tree of up to this many nodes, in place of the scenario's network.
    pub all_trees: Option<u32>,
}

/// What went wrong, the run that shows it, and the expectation which that run breaks.
struct Failing {
    reason: String,
    case: Case,
    expect: Value,
}

/// A verdict for each cell. Whatever is plainly too large is refused before any is checked.
pub fn check(
    plan: &Plan,
    catalogue: &Catalogue,
    options: CheckOptions,
    watch: Watch,
) -> Result<Vec<Verdict>, Failure> {
    let admit = |cell| admit(plan, cell, options);
    let graphs = plan.cells.iter().map(admit).collect::<Result<Vec<_>, _>>()?;
    let check = |(index, graphs)| check_cell(plan, index, graphs, catalogue, options, watch);
    graphs.into_iter().enumerate().map(check).collect()
}

/// The networks on which to check the cell.
fn admit(plan: &Plan, cell: &Cell, options: CheckOptions) -> Result<Vec<Arc<Graph>>, Failure> {
    let graphs = networks(cell, options).map_err(|problem| plan.explain(problem))?;
    for graph in &graphs {
        let machine = crate::machine(cell, graph.clone(), 0, &Start::default())
            .map_err(|problem| plan.explain(problem))?;
        if !options.containment_only
            && let Err(why) = faultgap_check::admit(&machine, crate::check_limits(plan))
        {
            let mut error = crate::unfinished(plan, why);
            if error.exit == Exit::BadInput && crate::lone_corruption(cell).is_some() {
                error
                    .hint
                    .get_or_insert_default()
                    .insert_str(0, "check only the faults with --containment, ");
            }
            return Err(error);
        }
    }
    Ok(graphs)
}

fn check_cell(
    plan: &Plan,
    index: usize,
    graphs: Vec<Arc<Graph>>,
    catalogue: &Catalogue,
    options: CheckOptions,
    watch: Watch,
) -> Result<Verdict, Failure> {
    let (cell, limits) = (&plan.cells[index], crate::check_limits(plan));
    let faults = crate::lone_corruption(cell).or_else(|| options.containment_only.then(Default::default));
    let expectations: Vec<_> = crate::expectations_of(plan, index).collect();
    let mut standings = vec![Standing::Holds(None); expectations.len()];
    let (mut by_size, mut counterexample) = (Vec::<Findings>::new(), None);
    let proved_only_for =
        restrictions(plan, cell, &graphs, options).map_err(|problem| plan.explain(problem))?;
    let mut notes = notes(cell);
    for graph in graphs {
        let machine =
            &mut crate::machine(cell, graph.clone(), 0, &Start::default()).expect("the cell was admitted");
        let stabilization =
            (!options.containment_only).then(|| faultgap_check::stabilization(machine, limits, watch));
        let stabilization = stabilization.transpose().map_err(|why| crate::unfinished(plan, why))?;
        let containment =
            faults.as_ref().map(|faults| faultgap_check::containment(machine, faults, limits, watch));
        let containment = containment.transpose().map_err(|why| crate::unfinished(plan, why))?;

        let mut failing = flaw(stabilization.as_ref(), containment.as_ref());
        let evidence =
            Evidence { cell, stabilization: stabilization.as_ref(), containment: containment.as_ref() };
        for (expectation, so_far) in expectations.iter().zip(&mut standings) {
            let (standing, breach) = evidence.judge(expectation);
            failing = failing.or_else(|| breach.map(|worst| beyond(expectation, worst)));
            *so_far = standing.max(so_far.clone());
        }
        if let Some(failing) = failing.filter(|_| counterexample.is_none()) {
            counterexample = Some(self::counterexample(plan, cell, machine, failing, catalogue, &mut notes)?);
        }
        let findings = Findings::new(&graph, stabilization.as_ref(), containment.as_ref());
        let same_size = by_size.pop_if(|last| last.nodes == findings.nodes);
        by_size.extend(same_size.into_iter().chain([findings]).reduce(Findings::merge));
    }
    let (mut claims, mut not_judged) = (Vec::new(), Vec::new());
    for (expectation, standing) in expectations.into_iter().zip(standings) {
        match standing.report(expectation.claim(&plan.manifest), &proved_only_for) {
            Ok(claim) => claims.push(claim),
            Err(open) => not_judged.push(open),
        }
    }
    Ok(Verdict {
        cell: crate::labels(plan, index),
        protocol: cell.written["protocol"].clone(),
        daemon: crate::adversary(cell).unwrap_or(Adversary::Central),
        passed: counterexample.is_none(),
        findings: by_size.iter().cloned().reduce(Findings::merge).expect("there is a network"),
        by_size: if options.all_trees.is_some() { by_size } else { Vec::new() },
        expectations: claims,
        not_judged,
        proved_only_for,
        counterexample,
        notes,
    })
}

/// Where the scenario's trials range over more than the check does.
fn restrictions(
    plan: &Plan,
    cell: &Cell,
    graphs: &[Arc<Graph>],
    options: CheckOptions,
) -> Result<Vec<String>, Problem> {
    let mut narrowed = false;
    for graph in graphs.iter().filter(|_| !cell.check.domain.is_empty()) {
        narrowed |= is_narrowed(cell, &*crate::window(cell, graph.clone(), 0, &Start::default())?);
    }
    let restrictions = [
        (crate::adversary(cell).is_none(), "the central daemon"),
        (!cell.source.is_fixed() && options.all_trees.is_none(), "the first trial's network"),
        (crate::draws_ids(plan, cell), "the first trial's identifiers"),
        (narrowed, "the values in `check.domain`"),
    ];
    Ok(restrictions.into_iter().filter(|(applies, _)| *applies).map(|(_, what)| what.to_owned()).collect())
}

fn counterexample(
    plan: &Plan,
    cell: &Cell,
    machine: &mut Machine,
    Failing { reason, case, expect }: Failing,
    catalogue: &Catalogue,
    notes: &mut Vec<String>,
) -> Result<Counterexample, Failure> {
    let mut scenario = Standalone::of_case(plan, cell, 0, machine, &case);
    if expect["metric"] == "relapses" {
        scenario.set("stop", "horizon");
    }
    // Long enough to go round a cycle many times, and to pass any bound on a run that never ends.
    let steps =
        1000.max(10 * case.steps.len() as u64).max(2 * expect["at_most"].as_f64().unwrap_or(0.0) as u64);
    scenario.set("horizon", write(&Duration::from_millis(steps.min(1 << 32))));
    scenario.set("measure", Value::Null);
    scenario.set("expect", vec![expect]);
    let name = format!("{}-counterexample", plan.manifest.name);
    let description = format!("Written by faultgap check: {reason}.");
    let plan = scenario.finish(catalogue, name, description)?;
    let broken = &plan.manifest.expectations[0];
    let fails = |record: &Record| {
        record.get(&metrics::SETTLED) == Some(0.0)
            || record.named(&broken.metric).is_some_and(|value| value > broken.most())
    };
    if leaves_bits_to_chance(&case, machine.adversary) && !scenario.draw_until(&plan, fails) {
        notes.push(
            "a schedule cannot fix the bit of a node that does not move, so `run` may stray from the trace"
                .to_owned(),
        );
    }
    Ok(Counterexample { reason, file: None, trace: case.trace(machine), scenario })
}

fn networks(cell: &Cell, options: CheckOptions) -> Result<Vec<Arc<Graph>>, Problem> {
    if matches!(crate::execution(cell), Some(ExecutionSettings::Cached(_))) {
        return Err(Problem::at(
            "execution",
            "over `cached`, nodes move on stale copies, as under no daemon",
        )
        .hint("check a daemon or `atomic`, or try `faultgap search`"));
    }
    let Some(most) = options.all_trees else { return Ok(vec![cell.graph(0)]) };
    let description = cell.protocol.describe();
    let least = description.least_nodes.max(2);
    if description.shape == Shape::Ring {
        return Err(Problem::at("protocol", "runs on rings, so --all-trees has nothing for it"));
    } else if most < least {
        return Err(Problem::at(
            "protocol",
            format!("needs at least {least} nodes, and --all-trees has at most {most}"),
        ));
    } else if cell.resolved["faults"][0]["nodes"].is_sequence() && crate::lone_corruption(cell).is_some() {
        return Err(Problem::at("faults.0.nodes", "names nodes, whose place differs from tree to tree"));
    }
    let trees = faultgap_check::trees().take(most as usize - 1).flatten();
    let trees: Vec<Arc<Graph>> = trees.filter(|tree| tree.node_count() >= least).map(Arc::new).collect();
    let setup = Setup { start: Start::default(), ..cell.setup.clone() };
    trees.iter().try_for_each(|tree| cell.protocol.check(tree, &setup).map(drop)).map(|()| trees)
}

fn flaw(stabilization: Option<&Stabilization>, containment: Option<&Containment>) -> Option<Failing> {
    let of_starts = stabilization.and_then(|found| found.flaw.as_ref()).map(|(flaw, case)| match flaw {
        Flaw::Deadlock => ("a configuration that is not legitimate has no enabled node", case, "settled", 1),
        Flaw::Cycle => ("the daemon can keep the network from settling for ever", case, "settled", 1),
        Flaw::Closure => ("a step leaves the legitimate configurations", case, "relapses", 0),
    });
    let of_faults = containment.and_then(|found| found.never_recovers.as_ref());
    let of_faults = of_faults.map(|case| ("after a fault, the network may never settle", case, "settled", 1));
    of_starts.or(of_faults).map(|(reason, case, metric, value)| Failing {
        reason: reason.to_owned(),
        case: case.clone(),
        expect: map([("metric", metric.into()), ("equals", value.into())]),
    })
}

fn beyond(expectation: &Expectation, worst: &Worst) -> Failing {
    let (metric, most) = (&expectation.metric, expectation.most());
    let reached = worst.value.map_or("has no bound".to_owned(), |value| format!("can reach {value}"));
    Failing {
        reason: format!("{metric} {reached}, and at most {most} is expected"),
        case: worst.case.clone(),
        expect: map([("metric", metric.as_str().into()), ("at_most", most.into())]),
    }
}

/// Where what is checked is not quite what the scenario says.
fn notes(cell: &Cell) -> Vec<String> {
    use ExecutionSettings::{Central, Distributed, Synchronous};
    let kind = split_choice(&cell.resolved["execution"]).map(|(kind, _)| kind).unwrap_or_default();
    let daemon = match (crate::execution(cell), crate::adversary(cell)) {
        (Some(Central | Distributed | Synchronous), _) => None,
        (_, None) => Some(format!(
            "`{kind}` is checked as the central daemon; its own state and links play no part, \
             though garbage in them can add moves and spread a fault further"
        )),
        (_, Some(adversary)) => {
            Some(format!("`{kind}` is checked as any {} daemon", inline(&write(&adversary))))
        }
    };
    let has_other_faults = !cell.trial.faults.is_empty() && crate::lone_corruption(cell).is_none();
    let notes = [
        daemon,
        cell.outside
            .as_ref()
            .map(|problem| format!("outside the protocol's assumptions: {}", problem.message)),
        has_other_faults.then(|| {
            "the scenario's faults are not one `corrupt` on a legitimate start, so they play no part"
                .to_owned()
        }),
    ];
    notes.into_iter().flatten().collect()
}
