//! Finds a comparison of a named value, a kind of message or a timer with a name that it does not have. It would be
//! false, and never an error.

use std::collections::{BTreeMap, BTreeSet};

use faultgap_settings::{Mapping, Problem, Value};

use crate::vm::{Program, scan};

/// What a string is compared with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Compared<'a> {
    Variable(&'a str),
    Kind,
    Timer,
}

/// The names that each thing in the declarations can have.
fn declared<'a>(declarations: impl Iterator<Item = &'a Mapping>) -> BTreeMap<Compared<'a>, Vec<&'a str>> {
    let texts = |list: &'a Value| Some(Vec::from_iter(list.as_sequence()?.iter().filter_map(Value::as_str)));
    let mut names = BTreeMap::new();
    for declaration in declarations {
        for variable in declaration.get("variables").and_then(Value::as_sequence).into_iter().flatten() {
            names.extend(variable["name"].as_str().map(Compared::Variable).zip(texts(&variable["values"])));
        }
        let kinds = declaration.get("messages").and_then(Value::as_mapping);
        names.extend(kinds.map(|kinds| (Compared::Kind, kinds.keys().filter_map(Value::as_str).collect())));
        names.extend(declaration.get("timers").and_then(texts).map(|timers| (Compared::Timer, timers)));
    }
    names
}

/// Refuses `.status == "x"`, `"status") == "x"` and the same of a handler's parameter, if the program has that text only
/// in comparisons. So another table with a field of the same name is left alone. A `local` that is given a string
/// stands for it.
pub fn check_spelling<'a>(
    program: &'a Program,
    declarations: impl Iterator<Item = &'a Mapping>,
) -> Result<(), Problem> {
    let (named, mut suspects, mut written) = (declared(declarations), Vec::new(), BTreeSet::new());
    for module in program.modules.iter().filter(|_| !named.is_empty()) {
        // The parameter of the handler that is being read, until another function or variable may hide it.
        let (mut before, mut line, mut parameter) = (Vec::new(), 1, None);
        let mut constants = BTreeMap::new();
        scan(&module.source, |token, _| {
            match (text_of(token).or_else(|| constants.get(token).copied()), &before[..]) {
                (Some(text), &[.., "local", name, "="]) => _ = constants.insert(name, text),
                // The string is only a part of the value.
                (_, &[.., "local", name, "=", _]) if matches!(token, "." | "=" | "~" | "and") => {
                    written.extend(constants.remove(name))
                }
                (Some(text), &[.., first, second, "=" | "~", "="]) => {
                    let compared = match parameter {
                        _ if first == "." => Some((second, Compared::Variable(second))),
                        Some((name, _)) if name == second => parameter,
                        _ => text_of(first)
                            .filter(|_| second == ")")
                            .map(|name| (name, Compared::Variable(name))),
                    };
                    suspects.extend(compared.map(|compared| (compared, text, &module.path, line)));
                }
                (text, _) => _ = written.insert(text.unwrap_or(token)),
            }
            line += token.matches('\n').count();
            before.extend(Some(token).filter(|token| !token.trim().is_empty() && !token.starts_with("--")));
            match before[..] {
                _ if token == ")"
                    && let Some(own) = handler_parameter(&before) =>
                {
                    parameter = Some(own)
                }
                [.., "function"] => parameter = None,
                [.., "local", name] => _ = parameter.take_if(|(own, _)| *own == name),
                _ => {}
            }
        });
    }
    for ((name, compared), text, path, line) in suspects {
        if let Some(values) =
            named.get(&compared).filter(|values| !written.contains(text) && !values.contains(&text))
        {
            let unknown = Problem::unknown("value", text, values);
            return Err(Problem {
                message: format!("{path}:{line}: `{name}` is never \"{text}\""),
                ..unknown
            });
        }
    }
    Ok(())
}

/// The parameter for the kind or the timer, if the tokens end in the head of `on_message` or `on_timer`.
fn handler_parameter<'a>(tokens: &[&'a str]) -> Option<(&'a str, Compared<'a>)> {
    let open = tokens
        .iter()
        .rposition(|&token| token == "(")
        .filter(|&open| !tokens[open..tokens.len() - 1].contains(&")"))?;
    let (place, compared) = match tokens[..open] {
        [.., "on_message", "=", "function"] | [.., "function", "on_message"] => (2, Compared::Kind),
        [.., "on_timer", "=", "function"] | [.., "function", "on_timer"] => (1, Compared::Timer),
        _ => return None,
    };
    Some((tokens[open + 1..].split(|&token| token == ",").nth(place)?.first()?, compared))
}

/// The text of a string that has no escapes.
fn text_of(token: &str) -> Option<&str> {
    token.strip_prefix(['"', '\''])?.strip_suffix(['"', '\'']).filter(|text| !text.contains('\\'))
}
