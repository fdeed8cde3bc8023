//! `junit.xml`: a test case for each expectation in each of its cells. One that is not shown fails like one that is
//! broken, since CI systems take a skipped case for a pass. The failure's type tells them apart.

use std::io;

use faultgap_results::{Summary, Verdict};
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use crate::{
    document::{Document, verdicts::cause},
    words::{label, name_of},
};

pub fn suites(summary: &Summary, document: &Document) -> Vec<u8> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_suites(&mut xml, summary, &document.cautions).expect("writing to memory does not fail");
    let mut bytes = xml.into_inner();
    bytes.push(b'\n');
    bytes
}

fn write_suites(xml: &mut Writer<Vec<u8>>, summary: &Summary, cautions: &[String]) -> io::Result<()> {
    let (name, tests) = (label(&summary.name), summary.expectations.len().to_string());
    let failures = summary.expectations.iter().filter(|verdict| !verdict.passed).count().to_string();
    let totals = [("name", name.as_str()), ("tests", &tests), ("failures", &failures), ("errors", "0")];
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals);
        let cases = |xml: &mut Writer<_>| {
            summary.expectations.iter().try_for_each(|verdict| write_case(xml, summary, verdict))?;
            if !cautions.is_empty() {
                xml.create_element("system-out").write_text_content(BytesText::new(&cautions.join("\n")))?;
            }
            Ok(())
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
    let status = verdict.status.words();
    let message = format!("{status}: {}", cause(verdict));
    let details = match verdict.trial.filter(|_| summary.reproducible) {
        Some(trial) => format!("{message}. In the result folder, run: faultgap replay . --trial {trial}"),
        None => message.clone(),
    };
    case.write_inner_content(|xml| {
        let failure =
            xml.create_element("failure").with_attributes([("type", status), ("message", &message)]);
        failure.write_text_content(BytesText::new(&details)).map(drop)
    })
    .map(drop)
}
