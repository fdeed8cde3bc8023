//! What `faultgap compare` found, for a terminal, a CI job summary and a chart.

use faultgap_results::{Change, Comparison, Estimate, Judgement};

use crate::{
    chart,
    document::{Entry, Table, Tone, tables::estimate},
    markdown,
    terminal::{paragraphs, table as aligned},
    words::{self, Unit, counted, judgement_name, name_of, relative},
};

const MOST_NAMED_CELLS: usize = 5;
const TERMINAL_ROWS: usize = 24;

/// What changed, as plain text.
pub fn terminal(comparison: &Comparison) -> String {
    let mut blocks = vec![format!("{}: {}", words::label(&comparison.name), scope(comparison))];
    blocks.extend(aligned(&table(comparison), TERMINAL_ROWS));
    blocks.extend(paragraphs(notes(comparison).iter().chain([&verdict(comparison)])));
    blocks.join("\n\n") + "\n"
}

/// What changed, for a CI job summary.
pub fn markdown(comparison: &Comparison) -> String {
    let mut blocks = vec![
        format!("# {}: old and new", markdown::escape(&words::label(&comparison.name))),
        format!(
            "{} {}.",
            markdown::verdict(Some(comparison.passed), &verdict(comparison)),
            scope(comparison)
        ),
    ];
    blocks.extend(markdown::list(&notes(comparison)));
    let note = "Brackets hold 95% confidence intervals. Each p is corrected for the number of tests.";
    blocks.extend(markdown::section("What changed", &table(comparison), note));
    blocks.join("\n\n") + "\n"
}

/// An SVG chart of new over old.
pub fn chart(comparison: &Comparison) -> String {
    chart::changes::draw(&verdict(comparison), &scope(comparison), &by_weight(comparison))
}

fn scope(comparison: &Comparison) -> String {
    let (tests, pairs) = (counted(comparison.changes.len(), "test"), counted(comparison.pairs, "pair"));
    format!("{tests} on {pairs} of trials each, at alpha {}", comparison.alpha)
}

fn count(comparison: &Comparison, judgement: Judgement) -> usize {
    comparison.changes.iter().filter(|change| change.judgement == judgement).count()
}

fn verdict(comparison: &Comparison) -> String {
    let faults = [
        (count(comparison, Judgement::Regressed), "regression"),
        (comparison.missing_cells.len(), "missing cell"),
        (count(comparison, Judgement::Missing), "missing metric"),
    ];
    let faults: Vec<_> =
        faults.into_iter().filter(|(found, _)| *found > 0).map(|(n, what)| counted(n, what)).collect();
    match count(comparison, Judgement::Improved) {
        _ if !faults.is_empty() => format!("Failed: {}.", words::listed(&faults)),
        0 if count(comparison, Judgement::Identical) == comparison.changes.len() => {
            "No regression: the compared metrics are identical in every pair.".into()
        }
        0 => "No regression.".into(),
        improved => format!("No regression, and {}.", counted(improved, "improvement")),
    }
}

fn notes(comparison: &Comparison) -> Vec<String> {
    let mut notes = Vec::new();
    for (cells, what) in [
        (&comparison.missing_cells, "Missing from the new result"),
        (&comparison.added_cells, "Only in the new result, and not tested"),
    ] {
        let mut names: Vec<String> = cells.iter().take(MOST_NAMED_CELLS).map(words::cell_name).collect();
        names.extend((cells.len() > names.len()).then(|| format!("{} more", cells.len() - names.len())));
        notes.extend((!names.is_empty()).then(|| format!("{what}: {}.", names.join("; "))));
    }
    if comparison.too_few_trials {
        notes.push(
            "With so few trials, some of these tests could not fail however large the change. Run more."
                .into(),
        );
    }
    if comparison.live {
        notes.push("One of the two is a live run, so its times include real scheduling delays.".into());
    }
    notes
}

/// What is not identical: failures first, and within each judgement the largest change.
fn by_weight(comparison: &Comparison) -> Vec<&Change> {
    let size = |change: &Change| change.ratio().map_or(f64::INFINITY, |ratio| ratio.abs().ln().abs());
    let mut changes: Vec<&Change> =
        comparison.changes.iter().filter(|change| change.judgement != Judgement::Identical).collect();
    changes.sort_by(|a, b| a.judgement.cmp(&b.judgement).then(size(b).total_cmp(&size(a))));
    changes
}

fn table(comparison: &Comparison) -> Table {
    let changes = by_weight(comparison);
    let row = |change: &&Change| {
        let tone = match change.judgement {
            Judgement::Regressed | Judgement::Missing => Tone::Bad,
            _ => Tone::Plain,
        };
        let absent = if change.judgement == Judgement::Missing { "–" } else { "unknown" };
        let value = |value: Option<Estimate>| {
            value.map_or(Entry::new(absent), |v| estimate(v, Unit::of(&change.metric)))
        };
        vec![
            Entry::new(judgement_name(change.judgement)).tone(tone),
            Entry::new(name_of(&change.cell)),
            Entry::new(format!("{} {}", change.stat.name(), words::label(&change.metric))),
            value(change.old),
            value(change.new),
            Entry::new(change.ratio().map_or("–".into(), relative)),
            Entry::new(if change.p_value < 0.001 {
                "<0.001".into()
            } else {
                words::digits(change.p_value, 2)
            }),
        ]
    };
    let (names, numbers) = (["Verdict", "Cell", "Metric"], ["Old", "New", "Change", "p"]);
    Table::new(names.map(String::from), numbers.map(String::from), changes.iter().map(row), changes.len())
}
