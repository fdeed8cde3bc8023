//! From `sweep`, `cases` and overrides to one tree of settings for each cell.

use faultgap_settings::{Mapping, Problem, Value, canonical, inline};

use crate::{
    Document, Scenario, ScenarioError,
    document::{Origin, assign, is_within, lookup, resolve},
};

/// One change to the scenario's tree.
#[derive(Clone)]
pub struct Edit {
    pub key: String,
    pub value: Value,
    /// Where the key is written, and where the value is.
    key_origin: Origin,
    value_origin: Origin,
}

/// One value of an axis.
pub struct Point {
    pub value: Value,
    pub edits: Vec<Edit>,
}

pub struct Axis {
    pub name: String,
    pub points: Vec<Point>,
}

pub struct Sweep {
    pub axes: Vec<Axis>,
    /// The overrides that are not for the whole campaign. They come after the axes.
    overrides: Vec<Edit>,
    /// The file's settings, without those that are for the whole campaign.
    pub base: Value,
}

/// One cell's settings, and how they came about.
pub struct Draft {
    pub tree: Value,
    edits: Vec<Edit>,
    /// Settings that were left out because this cell has no use for them.
    pub dropped: Vec<(Origin, Problem)>,
}

/// The settings of a scenario that hold for the whole campaign, and the rest.
pub fn split_off_campaign(tree: &Value) -> (Value, Value) {
    let pairs = tree.as_mapping().cloned().unwrap_or_default();
    let (campaign, rest): (Mapping, Mapping) =
        pairs.into_iter().partition(|(key, _)| is_campaign_key(&inline(key)));
    (campaign.into(), rest.into())
}

pub fn is_campaign_key(key: &str) -> bool {
    Scenario::CAMPAIGN_KEYS.iter().any(|outer| is_within(key, outer))
}

impl Axis {
    /// Keeps the values true where an override replaces something that they spell out.
    fn relabel(&mut self, edit: &Edit, base: &Value) -> Result<(), Problem> {
        let (key, swept) = (resolve(base, &edit.key), resolve(base, &self.name));
        let Some(below) = key.strip_prefix(&swept).and_then(|rest| rest.strip_prefix('.')) else {
            return Ok(());
        };
        for point in self.points.iter_mut().filter(|point| lookup(&point.value, below).is_some()) {
            assign(&mut point.value, below, &edit.value)?;
            point.value = canonical(&point.value);
        }
        let distinct: std::collections::HashSet<&Value> =
            self.points.iter().map(|point| &point.value).collect();
        if distinct.len() < self.points.len() {
            return Err(Problem::at(
                &edit.key,
                format!("makes values of the swept key `{}` the same", self.name),
            )
            .hint(format!("set `{}` itself, which replaces the axis", self.name)));
        }
        Ok(())
    }
}

impl Sweep {
    pub fn new(document: &Document, campaign: &Scenario) -> Result<Self, Box<ScenarioError>> {
        let (_, base) = split_off_campaign(&document.tree);
        let mut axes = Vec::new();
        if let Some(cases) = &campaign.cases {
            axes.push(case_axis(document, cases).map_err(|problem| document.explain(problem))?);
        }
        for (key, values) in campaign.sweep.iter().flatten() {
            let axis =
                swept_axis(document, &inline(key), values).and_then(|axis| not_twice(axis, &axes, &base));
            axes.push(axis.map_err(|problem| document.explain(problem))?);
        }

        let mut overrides = Vec::new();
        for (index, setting) in
            document.overrides.iter().enumerate().filter(|(_, set)| !is_campaign_key(&set.key))
        {
            let origin = Origin::Override(index);
            let edit = Edit {
                key: setting.key.clone(),
                value: setting.value.clone(),
                key_origin: origin.clone(),
                value_origin: origin,
            };
            match axes
                .iter_mut()
                .find(|axis| axis.name != "case" && resolve(&base, &axis.name) == resolve(&base, &edit.key))
            {
                Some(axis) => axis.points = vec![Point { value: canonical(&edit.value), edits: vec![edit] }],
                None => {
                    let relabel = |axis: &mut Axis| axis.relabel(&edit, &base);
                    let relabelled = axes.iter_mut().filter(|axis| axis.name != "case").try_for_each(relabel);
                    relabelled.map_err(|problem| document.explain_at(&edit.key_origin, problem))?;
                    overrides.push(edit);
                }
            }
        }
        let sweep = Self { axes, overrides, base };
        if sweep.cell_count() > campaign.limits.cells {
            let message =
                format!("{} cells are past the limit of {}", sweep.cell_count(), campaign.limits.cells);
            return Err(document
                .explain(Problem::at("sweep", message).hint("sweep fewer values, or raise `limits.cells`")));
        }
        Ok(sweep)
    }

    pub fn cell_count(&self) -> u64 {
        self.axes.iter().fold(1, |count: u64, axis| count.saturating_mul(axis.points.len() as u64))
    }

    /// The cell's point on each axis. The last axis changes fastest.
    pub fn points(&self, cell: u64) -> Vec<&Point> {
        let mut rest = cell as usize;
        let next = |axis: &'_ Axis| {
            let index = rest % axis.points.len();
            rest /= axis.points.len();
            index
        };
        let indices: Vec<usize> = self.axes.iter().rev().map(next).collect();
        self.axes.iter().zip(indices.into_iter().rev()).map(|(axis, index)| &axis.points[index]).collect()
    }

    /// The cell's settings after the edits that `wanted` picks. Parent keys go before their children.
    pub fn draft(&self, cell: u64, wanted: impl Fn(&Edit) -> bool) -> Draft {
        let edits = self.points(cell).into_iter().flat_map(|point| &point.edits).chain(&self.overrides);
        let mut edits: Vec<Edit> = edits.filter(|edit| wanted(edit)).cloned().collect();
        edits.sort_by_key(|edit| edit.key.matches('.').count());
        let mut draft = Draft { tree: self.base.clone(), edits: Vec::new(), dropped: Vec::new() };
        for edit in edits {
            let key = resolve(&draft.tree, &edit.key);
            match assign(&mut draft.tree, &edit.key, &edit.value) {
                Ok(()) => draft.edits.push(Edit { key, ..edit }),
                Err(problem) => draft.dropped.push((edit.key_origin, problem)),
            }
        }
        draft
    }
}

impl Draft {
    /// Where the cause of `problem` was written.
    pub fn blame(&self, problem: &Problem, base: &Value) -> Origin {
        let key = problem.key();
        let unused_edit = self.edits.iter().rev().find(|edit| problem.unused && edit.key == key);
        unused_edit.map_or_else(|| self.origin(&key, base), |edit| edit.key_origin.clone())
    }

    fn origin(&self, key: &str, base: &Value) -> Origin {
        let assigned = self.edits.iter().rev().find(|edit| is_within(key, &edit.key));
        let (written, below) =
            assigned.map_or((base, key), |edit| (&edit.value, key[edit.key.len()..].trim_start_matches('.')));
        let is_written = below.is_empty() || lookup(written, below).is_some();
        match (assigned, self.edits.iter().find(|edit| is_within(&edit.key, key))) {
            (_, Some(deeper)) if !is_written => deeper.key_origin.clone(),
            (Some(edit), _) => match &edit.value_origin {
                Origin::File(place) => Origin::File(format!("{place}{}", &key[edit.key.len()..])),
                setting => setting.clone(),
            },
            (None, _) => Origin::File(key.to_owned()),
        }
    }

    /// Whether this cell keeps the setting that another cell dropped.
    pub fn uses(&self, origin: &Origin, key: &str, base: &Value) -> bool {
        let same = |mine: &Origin| match (mine, origin) {
            // Any value of an axis vouches for the axis.
            (Origin::File(mine), Origin::File(theirs)) => is_within(mine, theirs),
            _ => mine == origin,
        };
        lookup(&self.tree, key).is_some() && same(&self.origin(&resolve(&self.tree, key), base))
            || self
                .edits
                .iter()
                .any(|edit| edit.key_origin == *origin && lookup(&self.tree, &edit.key).is_some())
    }
}

fn edit(
    document: &Document,
    key: &str,
    value: &Value,
    key_place: &str,
    value_place: &str,
) -> Result<Edit, Problem> {
    if is_campaign_key(key) {
        return Err(Problem::at(key_place, "holds for the whole campaign, so it cannot vary")
            .hint("set it at the top"));
    }
    Ok(Edit {
        key: key.to_owned(),
        value: value.clone(),
        key_origin: document.origin(key_place),
        value_origin: document.origin(value_place),
    })
}

fn swept_axis(document: &Document, key: &str, values: &Value) -> Result<Axis, Problem> {
    let place = format!("sweep.{key}");
    let Some(values) = values.as_sequence().filter(|values| !values.is_empty()) else {
        return Err(Problem::at(&place, "expected a list of values")
            .hint("write a dotted key and a list: network.loss: [0, 10%]"));
    };
    let mut seen = std::collections::HashSet::new();
    let point = |(index, value): (usize, &Value)| {
        let value_place = format!("{place}.{index}");
        if !seen.insert(canonical(value)) {
            return Err(Problem::at(
                &value_place,
                format!("`{}` is in the list twice", inline(&canonical(value))),
            )
            .hint("a comma separates values, so write decimals with a point"));
        }
        Ok(Point { value: canonical(value), edits: vec![edit(document, key, value, &place, &value_place)?] })
    };
    Ok(Axis { name: key.to_owned(), points: values.iter().enumerate().map(point).collect::<Result<_, _>>()? })
}

fn case_axis(document: &Document, cases: &Mapping) -> Result<Axis, Problem> {
    let point = |(label, changes): (&Value, &Value)| {
        let place = format!("cases.{}", inline(label));
        let changes: Mapping =
            faultgap_settings::read(changes).map_err(|problem: Problem| problem.within(&place))?;
        let change = |(key, value): (&Value, &Value)| {
            let place = format!("{place}.{}", inline(key));
            edit(document, &inline(key), value, &place, &place)
        };
        Ok(Point {
            value: inline(label).into(),
            edits: changes.iter().map(change).collect::<Result<_, _>>()?,
        })
    };
    if cases.is_empty() {
        return Err(Problem::at("cases", "there are none").hint("remove it"));
    }
    Ok(Axis { name: "case".to_owned(), points: cases.iter().map(point).collect::<Result<_, Problem>>()? })
}

fn not_twice(axis: Axis, earlier: &[Axis], base: &Value) -> Result<Axis, Problem> {
    let key = resolve(base, &axis.name);
    let sets_it = |other: &&Axis| {
        other.points.iter().flat_map(|point| &point.edits).any(|edit| resolve(base, &edit.key) == key)
    };
    match earlier.iter().find(sets_it) {
        Some(other) => {
            Err(Problem::at(&format!("sweep.{}", axis.name), format!("`{}` sets this key too", other.name))
                .hint("keep one of the two"))
        }
        None => Ok(axis),
    }
}
