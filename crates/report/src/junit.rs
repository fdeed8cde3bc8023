//! `junit.xml`: a test case for each expectation in each of its cells.

use std::io;

use faultgap_results::{Summary, Verdict};
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use crate::{
    document::verdicts::observation,
    words::{label, name_of},
};

pub fn suites(summary: &Summary) -> Vec<u8> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_suites(&mut xml, summary).expect("writing to memory does not fail");
    let mut bytes = xml.into_inner();
    bytes.push(b'\n');
    bytes
}

fn write_suites(xml: &mut Writer<Vec<u8>>, summary: &Summary) -> io::Result<()> {
    let (name, tests) = (label(&summary.name), summary.expectations.len().to_string());
    let failures = summary.expectations.iter().filter(|verdict| !verdict.passed).count().to_string();
    let totals = [("name", name.as_str()), ("tests", &tests), ("failures", &failures), ("errors", "0")];
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals);
        let cases = |xml: &mut _| {
            summary.expectations.iter().try_for_each(|verdict| write_case(xml, summary, verdict))
        };
        suite.write_inner_content(cases).map(drop)
    })?;
    Ok(())
}

fn write_case(xml: &mut Writer<Vec<u8>>, summary: &Summary, verdict: &Verdict) -> io::Result<()> {
    let name = format!("{} [{}]", label(&verdict.claim), name_of(&summary.cells[verdict.cell].values));
    let class = label(&summary.name);
    let case =
        xml.create_element("testcase").with_attributes([("name", name.as_str()), ("classname", &class)]);
    if verdict.passed {
        return case.write_empty().map(drop);
    }
    let message = observation(summary, verdict);
    let details = match verdict.trial.filter(|_| summary.reproducible) {
        Some(trial) => format!("{message}. In the result folder, run: faultgap replay . --trial {trial}"),
        None => message.clone(),
    };
    case.write_inner_content(|xml| {
        let failure = xml.create_element("failure").with_attribute(("message", message.as_str()));
        failure.write_text_content(BytesText::new(&details)).map(drop)
    })
    .map(drop)
}
