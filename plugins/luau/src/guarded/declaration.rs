//! The table that a script gives to `faultgap.protocol`.

use faultgap_rules::{Description, Model};
use faultgap_settings::{Mapping, Problem, Within};
use serde::Deserialize;

use crate::{
    constants::Needs,
    data::Callable,
    script::{Loaded, Script},
    variables::{Checked, Declared, Purpose},
};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Declaration {
    shape: Needs,
    least_nodes: Option<u32>,
    executions: Option<Vec<String>>,
    silent: Option<bool>,
    variables: Vec<Declared>,
    rule: Option<Callable>,
    legitimate: Option<Callable>,
    legitimate_overall: Option<Callable>,
    legitimate_start: Option<Callable>,
    output_ok: Option<Callable>,
    is_leader: Option<Callable>,
    tokens: Option<Callable>,
    digest: Option<Callable>,
    largest_digest: Option<u32>,
    receive: Option<Callable>,
    on_link_up: Option<Callable>,
}

pub struct Guarded {
    pub script: Script,
    pub description: Description,
    pub variables: Vec<Checked>,
    pub largest_digest: Option<u32>,
    /// Its moves may write to a neighbour, which no transport can do.
    pub gives: bool,
}

impl Guarded {
    /// Also gives its settings, with their defaults.
    pub fn new(loaded: Loaded) -> Result<(Self, Mapping), Problem> {
        let (script, (description, variables, declaration), resolved) =
            loaded.declare(|declaration: Declaration| {
                declaration.check()?;
                let description = declaration.describe()?;
                Ok((description, Purpose::Rules.check(&declaration.variables, &["digest"])?, declaration))
            })?;
        let (largest_digest, gives) = (declaration.largest_digest, declaration.receive.is_some());
        Ok((Self { script, description, variables, largest_digest, gives }, resolved))
    }
}

impl Declaration {
    fn check(&self) -> Result<(), Problem> {
        let missing = |key: &str, why: &str| Err(Problem::new(format!("`{key}` is missing")).hint(why));
        if self.variables.is_empty() {
            missing("variables", "list at least one, as {name = \"x\"}")
        } else if self.rule.is_none() {
            missing("rule", "add `rule = function(me, neighbours) ... end`")
        } else if self.legitimate.is_none() && self.legitimate_overall.is_none() {
            missing("legitimate", "say when all is well, for each node or with `legitimate_overall`")
        } else if self.digest.is_some() != self.largest_digest.is_some() {
            missing(if self.digest.is_some() { "largest_digest" } else { "digest" }, "the two go together")
        } else if self.tokens.is_some() && self.legitimate_overall.is_none() {
            Err(Problem::unused("tokens", "only `legitimate_overall` reads their sum"))
        } else {
            Ok(())
        }
    }

    fn describe(&self) -> Result<Description, Problem> {
        let usual = if self.receive.is_some() { &[Model::Central] } else { Model::TAKING_TURNS };
        Ok(Description {
            models: self.executions.as_deref().map_or(Ok(usual), models).within("executions")?,
            silent: self.silent.unwrap_or(true),
            has_leaders: self.is_leader.is_some(),
            ..self.shape.describe(self.least_nodes)
        })
    }
}

/// The classes that these executions belong to.
fn models(executions: &[String]) -> Result<&'static [Model], Problem> {
    let mut models = Vec::new();
    for name in executions {
        let known = || Model::ALL.iter().flat_map(|model| model.names());
        let model = Model::ALL.iter().find(|model| model.names().contains(&name.as_str()));
        let model = *model.ok_or_else(|| Problem::unknown("execution", name, known()))?;
        if !models.contains(&model) {
            models.push(model);
        }
    }
    Ok(models.leak())
}
