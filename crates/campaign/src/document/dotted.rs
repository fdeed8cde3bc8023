//! Dotted keys such as `faults.hit.nodes.random`. A list's entry goes by its `name` or its index.

use faultgap_settings::{Mapping, Problem, ProblemKind, Value, inline};

fn entry_index(items: &[Value], step: &str) -> Option<usize> {
    let named = items.iter().position(|item| item.get("name").is_some_and(|name| inline(name) == step));
    named.or(step.parse().ok().filter(|&index| index < items.len()))
}

fn child<'a>(value: &'a Value, step: &str) -> Option<&'a Value> {
    match value {
        Value::Sequence(items) => items.get(entry_index(items, step)?),
        Value::String(_) if step == "kind" => Some(value),
        _ => value.get(step),
    }
}

/// The key itself, and then each key above it.
pub fn ancestors(key: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(key), |key| key.rsplit_once('.').map(|(parent, _)| parent))
}

pub fn lookup<'a>(tree: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(tree, child)
}

/// The key with indices in place of entries' names, as far as `tree` goes.
pub fn resolve(tree: &Value, key: &str) -> String {
    let mut value = Some(tree);
    let resolve_step = |step: &str| {
        let index = value.and_then(Value::as_sequence).and_then(|items| entry_index(items, step));
        value = value.and_then(|value| child(value, step));
        index.map_or_else(|| step.to_owned(), |index| index.to_string())
    };
    key.split('.').map(resolve_step).collect::<Vec<_>>().join(".")
}

/// Sets a key, making the maps above it. A null value removes it.
pub fn assign(tree: &mut Value, key: &str, new: &Value) -> Result<(), Problem> {
    // The keys of these maps have dots of their own.
    let most_steps = match key.split('.').collect::<Vec<_>>()[..] {
        ["sweep", ..] => 2,
        ["cases", ..] | ["report", "labels", ..] => 3,
        ["expect", _, "where", ..] => 4,
        _ => usize::MAX,
    };
    let steps: Vec<&str> = key.splitn(most_steps, '.').collect();
    let mut value = tree;
    for (depth, &step) in steps.iter().enumerate() {
        let here = |problem: Problem| problem.within(steps[..=depth].join("."));
        let removing = new.is_null() && depth + 1 == steps.len();
        match value {
            Value::Null if steps[..depth] == ["execution"] => *value = choice("atomic".into()),
            Value::Null => *value = Mapping::new().into(),
            Value::String(name) if name.starts_with(char::is_alphabetic) => *value = choice(value.clone()),
            _ => {}
        }
        value = match value {
            Value::Mapping(pairs) => {
                if removing {
                    pairs.shift_remove(step);
                    return Ok(());
                }
                pairs.entry(step.into()).or_insert(Value::Null)
            }
            Value::Sequence(items) => {
                let index = entry_index(items, step).ok_or_else(|| here(no_such_entry(items, step)))?;
                if removing {
                    items.remove(index);
                    return Ok(());
                }
                &mut items[index]
            }
            single => {
                let message = format!(
                    "`{}` is the single value `{}`, with no keys below it",
                    steps[..depth].join("."),
                    inline(single)
                );
                return Err(here(Problem::new(message).of_kind(ProblemKind::NoEffect)));
            }
        };
    }
    *value = new.clone();
    Ok(())
}

fn choice(kind: Value) -> Value {
    Mapping::from_iter([("kind".into(), kind)]).into()
}

fn no_such_entry(items: &[Value], step: &str) -> Problem {
    let name = |(index, item): (usize, &Value)| item.get("name").map_or_else(|| index.to_string(), inline);
    Problem::unknown_key("entry", step, items.iter().enumerate().take(20).map(name))
}
