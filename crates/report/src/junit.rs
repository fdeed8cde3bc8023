//! `junit.xml`: a test case for each expectation in each of its cells. One that is not shown fails like one that is
//! broken, since CI systems take a skipped case for a pass. The failure's type tells them apart.
//!
//! A cell also has a case of its own if a limit cut its trials short, or if there would otherwise be no case at all.

use std::io;

use faultgap_results::{CellSummary, ExpectationVerdict, Outcome, Summary, Violations};
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use crate::{
    document::{Report, invariants, verdicts::cause},
    words::{label, name_of},
};

/// Some readers insist on a time. A true one would give each run other bytes.
const TIME: (&str, &str) = ("time", "0");

struct TestCase {
    name: String,
    problem: Option<TestFailure>,
}

struct TestFailure {
    level: Severity,
    kind: &'static str,
    message: String,
    details: String,
}

/// JUnit calls a test that gave the wrong answer a failure, and one that gave none an error.
#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Failure,
    Error,
}

pub fn suites(summary: &Summary, document: &Report) -> Vec<u8> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_suites(&mut xml, summary, &document.cautions).expect("writing to memory does not fail");
    let mut bytes = xml.into_inner();
    bytes.push(b'\n');
    bytes
}

fn of_expectation(summary: &Summary, verdict: &ExpectationVerdict) -> TestCase {
    let problem = (!verdict.passed).then(|| {
        let kind = verdict.status.words();
        let message = format!("{kind}: {}", cause(verdict));
        let details = with_replay(summary, &message, verdict.trial);
        TestFailure { level: Severity::Failure, kind, message, details }
    });
    TestCase {
        name: format!("{} [{}]", label(&verdict.claim), name_of(&summary.cells[verdict.cell].values)),
        problem,
    }
}

/// A case for each invariant that the cell's trials broke, or else one for them all.
fn of_invariants(summary: &Summary, cell: &CellSummary) -> Vec<TestCase> {
    let place = name_of(&cell.values);
    if cell.violations.is_empty() && !summary.invariants.is_empty() {
        return vec![TestCase { name: format!("every invariant holds [{place}]"), problem: None }];
    }
    let case = |broken: &Violations| {
        let (kind, message) = (Outcome::Violated.name(), invariants::cause(cell, broken));
        let details = with_replay(summary, &message, Some(broken.first_trial));
        let problem = Some(TestFailure { level: Severity::Failure, kind, message, details });
        TestCase { name: format!("invariant {} [{place}]", label(&broken.invariant)), problem }
    };
    cell.violations.iter().map(case).collect()
}

fn with_replay(summary: &Summary, message: &str, trial: Option<u64>) -> String {
    match trial.filter(|_| summary.reproducible) {
        Some(trial) => format!("{message}. In the result folder, run: faultgap replay . --trial {trial}"),
        None => message.to_owned(),
    }
}

fn of_limits(cell: &CellSummary) -> TestCase {
    let problem = cell.outcomes.get(&Outcome::Limit).map(|trials| {
        let message = format!("{trials} of {} trials were cut short by a limit on work", cell.trials);
        let details = format!("{message}. Shorten `horizon`, or raise `limits`.");
        TestFailure { level: Severity::Error, kind: Outcome::Limit.name(), message, details }
    });
    TestCase { name: format!("every trial ends within the limits [{}]", name_of(&cell.values)), problem }
}

fn write_suites(xml: &mut Writer<Vec<u8>>, summary: &Summary, cautions: &[String]) -> io::Result<()> {
    let limits = summary.cells.iter().map(of_limits);
    let limits = limits.filter(|case| case.problem.is_some() || summary.expectations.is_empty());
    let invariants = summary.cells.iter().flat_map(|cell| of_invariants(summary, cell));
    let claims = summary.expectations.iter().map(|verdict| of_expectation(summary, verdict));
    let cases: Vec<TestCase> = invariants.chain(claims).chain(limits).collect();
    let count =
        |level| cases.iter().flat_map(|case| &case.problem).filter(|problem| problem.level == level).count();
    let [tests, failures, errors] =
        [cases.len(), count(Severity::Failure), count(Severity::Error)].map(|n| n.to_string());
    let name = label(&summary.name);
    let totals =
        [("name", name.as_str()), ("tests", &tests), ("failures", &failures), ("errors", &errors), TIME];
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals);
        let content = |xml: &mut Writer<_>| {
            cases.iter().try_for_each(|case| write_case(xml, &name, case))?;
            if !cautions.is_empty() {
                xml.create_element("system-out").write_text_content(BytesText::new(&cautions.join("\n")))?;
            }
            Ok(())
        };
        suite.write_inner_content(content).map(drop)
    })?;
    Ok(())
}

fn write_case(xml: &mut Writer<Vec<u8>>, class: &str, case: &TestCase) -> io::Result<()> {
    let attributes = [("name", case.name.as_str()), ("classname", class), TIME];
    let element = xml.create_element("testcase").with_attributes(attributes);
    let Some(TestFailure { level, kind, message, details }) = &case.problem else {
        return element.write_empty().map(drop);
    };
    let tag = if *level == Severity::Error { "error" } else { "failure" };
    let content = |xml: &mut Writer<_>| {
        let problem = xml.create_element(tag).with_attributes([("type", *kind), ("message", message)]);
        problem.write_text_content(BytesText::new(details)).map(drop)
    };
    element.write_inner_content(content).map(drop)
}
