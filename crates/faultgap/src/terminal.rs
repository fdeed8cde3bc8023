//! Results go to standard output, and everything else to standard error.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    path::Path,
};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use faultgap_results::{Outcome, Summary};
use faultgap_settings::{Mapping, inline};
use serde::Serialize;

use crate::{
    Exit, Failure,
    messages::{self, Message},
};

/// Prints a result. Unlike `println!`, it does not panic on a closed pipe.
pub fn print(text: impl Display) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    write!(stdout, "{text}").and_then(|()| stdout.flush()).map_err(|error| {
        let is_closed = error.kind() == io::ErrorKind::BrokenPipe;
        let why = if is_closed { "the pipe was closed".to_owned() } else { error.to_string() };
        Failure::could_not_finish(format!("cannot print the output: {why}"))
    })
}

/// Prints something that is not a result, if anyone is listening.
pub fn remark(text: impl Display) {
    match messages::are_json() {
        true => Message::Note { text: &text.to_string() }.send(),
        false => drop(writeln!(io::stderr(), "{text}")),
    }
}

/// Prints the message, then the line with its key underlined, then the hint.
pub fn complain(failure: &Failure) {
    if messages::are_json() {
        let (key, hint) = (failure.key.as_deref(), failure.hint.as_deref());
        return Message::Error { message: &failure.message, key, hint }.send();
    }
    let snippet = failure.excerpt.iter().map(|file| {
        Snippet::source(&*file.text)
            .path(&file.name)
            .annotation(AnnotationKind::Primary.span(file.span.clone()))
    });
    let help = failure.hint.iter().map(|hint| Level::HELP.message(hint));
    let group =
        Group::with_title(Level::ERROR.primary_title(&failure.message)).elements(snippet).elements(help);
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    remark(if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group]));
}

/// Prints a summary, and gives the status that it earns.
pub fn conclude(summary: &Summary, folder: &Path) -> Result<Exit, Failure> {
    print(faultgap_report::terminal(summary))?;
    match messages::are_json() {
        true => Message::Result { folder }.send(),
        false => print(format!("\nReport: {}\n", folder.join("report.html").display()))?,
    }
    status(summary)
}

pub fn status(summary: &Summary) -> Result<Exit, Failure> {
    match summary.cells.iter().filter_map(|cell| cell.outcomes.get(&Outcome::Limit)).sum::<u64>() {
        // A shard makes no claim, and `merge` must be able to follow it.
        0 => Ok(Exit::of(summary.passed() || summary.shard.is_some())),
        _ if summary.violations().next().is_some() => Ok(Exit::Failed),
        trials => Err(Failure::could_not_finish(format!("a limit on work cut short {trials} of the trials"))
            .hint("their rows have the outcome `limit`; shorten `horizon`, or raise `limits`")),
    }
}

/// A cell's values on the axes of its sweep.
pub fn label(cell: &Mapping) -> String {
    let pairs = cell.iter().map(|(axis, value)| format!("{} = {}", inline(axis), inline(value)));
    pairs.collect::<Vec<_>>().join(", ")
}

pub fn json(value: impl Serialize) -> String {
    serde_json::to_string_pretty(&value).expect("results are plain data") + "\n"
}

pub fn yes_or_no(holds: bool) -> String {
    if holds { "yes" } else { "no" }.to_owned()
}
