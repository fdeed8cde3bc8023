//! From `expect` entries to bounds on cells.

use faultgap_metrics::{Kind, Metric};
use faultgap_results::{Expectation, Formulas, Manifest, Margin, Precision, Stat};
use faultgap_settings::{Duration, Probability, Problem, Value, Within, canonical, read};

use super::{Cell, formulas, picker::CellPicker};
use crate::scenario::{Expect, Until};

pub fn resolve(
    expect: &Expect,
    picker: &mut CellPicker,
    cells: &[Cell],
    manifest: &Manifest,
) -> Result<Expectation, Problem> {
    let picked = picker.pick(expect.cells.as_ref()).within("where")?;
    let metric = manifest.column(expect.over, &expect.metric).within("metric")?;
    let formula = |written: &Option<Value>| {
        written.as_ref().and_then(formulas::formula).filter(|_| expect.stat != Stat::Share)
    };
    let formulas = Formulas {
        at_most: formula(&expect.at_most),
        at_least: formula(&expect.at_least),
        equals: formula(&expect.equals),
    };
    let bound = |key: &str, written: &Option<Value>| match (expect.stat, formula(written)) {
        (Stat::Share, _) => given(key, written, |share| read(share).map(|Probability(share)| share)),
        (_, Some(formula)) => {
            formulas::value_on(&formula, &cells[*picked.first().unwrap_or(&0)].graph(0)).map(Some).within(key)
        }
        _ => given(key, written, |value| {
            value_of(metric, value).map_err(|problem| formulas::explain(value, problem))
        }),
    };
    let is_drawn = picked.iter().any(|&cell| !cells[cell].source.is_fixed());
    if is_drawn && !formulas.is_empty() && expect.stat == Stat::Mean && expect.confidence.is_some() {
        return Err(Problem::at(
            "confidence",
            "the bound differs from network to network, which a mean's interval leaves out",
        ));
    }
    let expectation = Expectation {
        metric: expect.metric.clone(),
        over: expect.over,
        stat: expect.stat,
        above: given("above", &expect.above, |value| value_of(metric, value))?,
        below: given("below", &expect.below, |value| value_of(metric, value))?,
        confidence: expect.confidence.map(|share| share.0),
        at_most: bound("at_most", &expect.at_most)?,
        at_least: bound("at_least", &expect.at_least)?,
        equals: bound("equals", &expect.equals)?,
        formulas,
        cells: picked,
    };
    expectation.check(manifest).map(|()| expectation)
}

pub fn precision(until: &Until, cells: &[Cell], manifest: &Manifest) -> Result<Precision, Problem> {
    let metric = manifest.column(until.over, &until.metric).within("metric")?;
    cells.iter().try_for_each(|cell| cell.check_has(metric, until.over)).within("metric")?;
    let of = Expectation {
        metric: until.metric.clone(),
        over: until.over,
        stat: until.stat,
        above: given("above", &until.above, |value| value_of(metric, value))?,
        below: given("below", &until.below, |value| value_of(metric, value))?,
        cells: (0..cells.len()).collect(),
        ..Expectation::default()
    };
    if !of.stat.has_interval() {
        return Err(Problem::at("stat", format!("`{}` has no interval", of.stat.name()))
            .hint("use a mean, a quantile or a share"));
    }
    of.check_statistic(manifest)?;
    let within = match read::<Duration>(&until.within) {
        Ok(span) if metric.kind == Kind::Time && of.stat != Stat::Share => {
            Margin::Ms(span.positive("within")?.as_millis())
        }
        _ => match read(&until.within).within("within")? {
            Probability(0.0 | 1.0) => {
                return Err(
                    Problem::at("within", "must be between 0% and 100%").hint("write 1%, for example")
                );
            }
            Probability(share) => Margin::Share(share),
        },
    };
    Ok(Precision { of, within })
}

fn given(
    key: &str,
    written: &Option<Value>,
    read: impl Fn(&Value) -> Result<f64, Problem>,
) -> Result<Option<f64>, Problem> {
    written.as_ref().map(read).transpose().within(key)
}

/// Refuses an expectation on a metric that one of its cells can never have.
pub fn check_provable(manifest: &Manifest, cells: &[Cell]) -> Result<(), Problem> {
    for (index, expectation) in manifest.expectations.iter().enumerate() {
        let metric = manifest.column(expectation.over, &expectation.metric)?;
        let check = |cell: usize| cells[cell].check_has(metric, expectation.over);
        let Some((cell, mut problem)) =
            expectation.cells.iter().find_map(|&cell| Some((cell, check(cell).err()?)))
        else {
            continue;
        };
        if expectation.cells.iter().any(|&cell| check(cell).is_ok()) {
            let values = manifest
                .axes
                .iter()
                .zip(&manifest.cells[cell])
                .map(|(axis, value)| format!("{axis} = {value}"));
            problem.message += &format!(" (in the cell with {})", values.collect::<Vec<_>>().join(", "));
            problem = problem.hint("pick the other cells with `where`");
        }
        return Err(problem).within(format!("expect.{index}.metric"));
    }
    Ok(())
}

/// A value of `metric`: a number, a percentage, or for a time a duration.
pub fn value_of(metric: &Metric, written: &Value) -> Result<f64, Problem> {
    match canonical(written) {
        Value::Bool(flag) => Ok(f64::from(flag)),
        duration @ Value::String(_) if metric.kind == Kind::Time => read(&duration).map(Duration::as_millis),
        number => read(&number),
    }
}
