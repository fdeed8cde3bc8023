//! The columns that a script adds to `trials.csv`: each a bare function, or a table that also says what it means.

use std::collections::BTreeMap;

use faultgap_kernel::Record;
use faultgap_metrics::{Better, Kind, Metric, Taken, intern};
use faultgap_settings::{Problem, Value as Setting, Within, inline, read};
use mlua::{Table, Value};
use serde::Deserialize;

use crate::{
    data::Callable,
    names::check_name,
    vm::{self, Handler, ValueRef, Vm},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declared {
    #[serde(rename = "value")]
    _value: Callable,
    words: Option<String>,
    kind: Option<Kind>,
    unit: Option<String>,
    better: Option<Better>,
    taken: Option<Taken>,
}

/// The metrics of a script's `columns`, whose names must not be `taken`.
pub fn declare(columns: &BTreeMap<String, Setting>, taken: &[&str]) -> Result<Vec<&'static Metric>, Problem> {
    let declare =
        |(name, column): (&String, &Setting)| metric(name, column, taken).map(Metric::interned).within(name);
    columns.iter().map(declare).collect::<Result<_, _>>().within("columns")
}

fn metric(name: &str, column: &Setting, taken: &[&str]) -> Result<Metric, Problem> {
    check_name(name, taken)?;
    let plain = Metric::undeclared(name);
    if Callable::is(column) {
        return Ok(plain);
    } else if !column.is_mapping() {
        return Err(Problem::new(format!(
            "expected a function, or a table with one as `value`, found `{}`",
            inline(column)
        )));
    }
    let declared: Declared = read(column)?;
    let kind = declared.kind.unwrap_or(plain.kind);
    let unit = match (kind, declared.unit.as_deref()) {
        (Kind::Time, None | Some("ms")) => "ms",
        (Kind::Time, Some(_)) => {
            return Err(
                Problem::at("unit", "a time is always in ms").hint("convert it, or use `kind = \"number\"`")
            );
        }
        (Kind::Share | Kind::Flag, Some(_)) => {
            return Err(Problem::at("unit", "a share or a flag has no unit"));
        }
        (_, unit) => intern(unit.unwrap_or_default()),
    };
    Ok(Metric {
        words: declared.words.as_deref().filter(|words| !words.trim().is_empty()).map_or(plain.words, intern),
        kind,
        unit,
        better: declared.better.unwrap_or(plain.better),
        taken: declared.taken.unwrap_or(plain.taken),
        ..plain
    })
}

/// The functions that give the values of these columns of a declaration.
pub fn handlers(vm: &Vm, declaration: &Table, metrics: &[&'static Metric]) -> vm::Result<Vec<Handler>> {
    let handler = |metric: &&Metric| {
        let columns: Table = declaration.raw_get("columns")?;
        match columns.raw_get(metric.name)? {
            Value::Table(declared) => Handler::new(&vm.lua, metric.name, declared.raw_get("value")?),
            _ => vm.required_handler(&columns, metric.name),
        }
    };
    metrics.iter().map(handler).collect()
}

/// Records what that function returned, if the column's kind allows it.
pub fn record(metric: &'static Metric, returned: ValueRef, record: &mut Record) -> vm::Result<()> {
    match returned {
        ValueRef::Nil => {}
        ValueRef::Flag(flag) => record.count(metric, flag.into()),
        ValueRef::Number(number) if metric.kind.admits(number) => record.set(metric, number),
        other => {
            let expected = match metric.kind {
                Kind::Number | Kind::Time => "a finite number, true, false or nil",
                Kind::Count => "a whole number from 0 up, or nil",
                Kind::Share => "a number from 0 to 1, or nil",
                Kind::Flag => "true, false or nil",
            };
            return Err(other.is_not("a column", expected));
        }
    }
    Ok(())
}
