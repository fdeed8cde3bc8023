//! The table that a script gives to `faultgap.protocol`.

use std::collections::BTreeMap;

use faultgap_rules::Model;
use faultgap_settings::{Problem, Value};
use serde::Deserialize;

use crate::{constants::DeclaredShape, data::Callable, variables::Declared};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Declaration {
    pub name: Option<String>,
    /// It has been taken off by now, and is here to be offered for a misspelt key.
    #[serde(rename = "stacked_on")]
    _stacked_on: (),
    pub shape: Option<DeclaredShape>,
    pub least_nodes: Option<u32>,
    executions: Option<Vec<String>>,
    pub silent: Option<bool>,
    pub variables: Vec<Declared>,
    pub rules: Vec<String>,
    rule: Option<Callable>,
    legitimate: Option<Callable>,
    legitimate_overall: Option<Callable>,
    legitimate_start: Option<Callable>,
    output_ok: Option<Callable>,
    is_leader: Option<Callable>,
    tokens: Option<Callable>,
    digest: Option<Callable>,
    pub largest_digest: Option<u32>,
    receive: Option<Callable>,
    on_link_up: Option<Callable>,
    score: Option<Callable>,
    pub invariants: BTreeMap<String, Callable>,
    pub step_properties: BTreeMap<String, Callable>,
    pub recurring: BTreeMap<String, Callable>,
    pub columns: BTreeMap<String, Value>,
}

/// The functions that a declaration may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Rule,
    Legitimate,
    LegitimateOverall,
    LegitimateStart,
    OutputOk,
    IsLeader,
    Tokens,
    Digest,
    Receive,
    OnLinkUp,
    Score,
}

impl Function {
    /// In the order of the variants.
    pub const NAMES: [&str; 11] = [
        "rule",
        "legitimate",
        "legitimate_overall",
        "legitimate_start",
        "output_ok",
        "is_leader",
        "tokens",
        "digest",
        "receive",
        "on_link_up",
        "score",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl Declaration {
    /// Which it has, by [`Function`].
    pub fn functions(&self) -> [bool; 11] {
        [
            self.rule,
            self.legitimate,
            self.legitimate_overall,
            self.legitimate_start,
            self.output_ok,
            self.is_leader,
            self.tokens,
            self.digest,
            self.receive,
            self.on_link_up,
            self.score,
        ]
        .map(|function| function.is_some())
    }

    pub fn check(&self) -> Result<(), Problem> {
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

    /// The classes of its `executions`, if it lists any.
    pub fn models(&self) -> Result<Option<Vec<Model>>, Problem> {
        let Some(executions) = &self.executions else { return Ok(None) };
        let mut models = Vec::new();
        for name in executions {
            let known = || Model::ALL.iter().flat_map(|model| model.names());
            let model = Model::ALL.iter().find(|model| model.names().contains(&name.as_str()));
            let model = *model.ok_or_else(|| Problem::unknown("execution", name, known()))?;
            if !models.contains(&model) {
                models.push(model);
            }
        }
        Ok(Some(models))
    }
}
