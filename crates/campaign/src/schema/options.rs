//! Tells an option of another kind, such as `retry` under `cached`, from a key that nothing has.

use faultgap_settings::{Problem, ProblemKind};
use serde_json::Value as Json;

use super::{definition, entries, forms};
use crate::Catalogue;

const MOST_NAMED: usize = 4;

impl Catalogue {
    /// Rewords `problem` if its key is unknown only to the kind that was chosen.
    pub(crate) fn name_other_kinds(&self, problem: Problem) -> Problem {
        let (ProblemKind::UnknownKey { misspelt }, Some((key, above))) =
            (problem.kind, problem.path.split_last())
        else {
            return problem;
        };
        let root = self.schema_of_settings();
        let choices = above.iter().fold(vec![&root], |parents, step| {
            let children =
                parents.into_iter().filter_map(|parent| entries(parent).or(parent["properties"].get(step)));
            children.flat_map(|child| all_forms(&root, child)).collect()
        });
        let mut kinds = Vec::new();
        for form in choices.iter().filter(|form| form["properties"].get(key).is_some()) {
            let kind = form["properties"]["kind"]["const"].as_str().map(|kind| format!("`{kind}`"));
            kinds.extend(kind.filter(|kind| !kinds.contains(kind)));
        }
        if kinds.is_empty() {
            return problem;
        }
        let more = if kinds.len() > MOST_NAMED { " and others" } else { "" };
        kinds.truncate(MOST_NAMED);
        let reason = format!("it is an option of {}{more}, and not of this kind", kinds.join(", "));
        let unused = Problem::unused(&problem.key(), reason);
        if misspelt { Problem { hint: problem.hint, ..unused } } else { unused }
    }
}

/// The alternatives of `schema`, with references followed.
fn all_forms<'a>(root: &'a Json, schema: &'a Json) -> Vec<&'a Json> {
    let follow = |form| definition(root, form).map_or_else(|| vec![form], |named| all_forms(root, named));
    forms(schema).iter().flat_map(follow).collect()
}
