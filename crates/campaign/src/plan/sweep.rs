//! From `sweep`, `cases` and overrides to the edits that make each cell.

use std::{collections::HashSet, sync::Arc};

use faultgap_results::CASE_AXIS;
use faultgap_settings::{
    Mapping, Problem, Value, Within, canonical_except, hashable, inline, parse_number, read,
};

use crate::{
    Document, Scenario,
    document::{Origin, Override, is_within, resolve},
};

/// One change to the scenario's tree.
#[derive(Clone)]
pub struct Edit {
    pub key: String,
    pub value: Arc<Value>,
    /// Where the key is written, and where the value is.
    pub key_origin: Origin,
    pub value_origin: Origin,
}

/// One value of an axis.
pub struct AxisValue {
    /// As it is written.
    pub value: Value,
    pub edits: Vec<Edit>,
}

pub struct Axis {
    pub name: String,
    pub points: Vec<AxisValue>,
}

impl Axis {
    /// It comes from `sweep`, and not from `cases`.
    pub fn is_swept(&self) -> bool {
        self.name != CASE_AXIS
    }
}

pub struct Sweep {
    pub axes: Vec<Axis>,
    /// The overrides that are not for the whole campaign. They come after the axes.
    pub overrides: Vec<Edit>,
    /// The file's settings, without those that are for the whole campaign.
    pub base: Value,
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

impl Sweep {
    pub fn new(document: &Document, campaign: &Scenario) -> Result<Self, Problem> {
        let (_, base) = split_off_campaign(&document.tree);
        let mut axes =
            Vec::from_iter(campaign.cases.as_ref().map(|cases| case_axis(document, cases)).transpose()?);
        for (key, values) in campaign.sweep.iter().flatten() {
            axes.push(not_twice(swept_axis(document, &inline(key), values)?, &axes, &base)?);
        }

        let mut overrides = Vec::new();
        for (index, Override { key, value, .. }) in document.overrides.iter().enumerate() {
            let (key_origin, value_origin) = (Origin::Override(index), Origin::Override(index));
            let edit = Edit { key: key.clone(), value: value.clone().into(), key_origin, value_origin };
            let is_its_axis =
                |axis: &&mut Axis| axis.is_swept() && resolve(&base, &axis.name) == resolve(&base, key);
            match axes.iter_mut().find(is_its_axis) {
                _ if is_campaign_key(key) => {}
                Some(axis) => axis.points = vec![AxisValue { value: value.clone(), edits: vec![edit] }],
                None => overrides.push(edit),
            }
        }
        let sweep = Self { axes, overrides, base };
        let (cells, most) = (sweep.cell_count(), campaign.limits.cells);
        if cells > most {
            return Err(Problem::at("sweep", format!("{cells} cells are past the limit of {most}"))
                .hint("sweep fewer values, or raise `limits.cells`"));
        }
        // Until the graphs are known, any number may be a node's id.
        sweep.check_no_repeats(&|value| canonical_except(value, &|text| parse_number(text).is_some()))?;
        Ok(sweep)
    }

    /// Refuses an axis on which two values have the same `spelling`.
    pub fn check_no_repeats(&self, spelling: &dyn Fn(&Value) -> Value) -> Result<(), Problem> {
        for axis in self.axes.iter().filter(|axis| axis.is_swept()) {
            let mut seen = HashSet::new();
            let mut labels = axis.points.iter().map(|point| spelling(&point.value)).enumerate();
            if let Some((index, label)) = labels.find(|(_, label)| !seen.insert(hashable(label))) {
                let message = format!("`{}` is in the list twice", inline(&label));
                return Err(Problem::at(&format!("sweep.{}.{index}", axis.name), message)
                    .hint("a comma separates values, so write decimals with a point"));
            }
        }
        Ok(())
    }

    /// The cell that is like `cell`, but has the first value of the axis with this number.
    pub fn first_along(&self, axis: usize, cell: usize) -> usize {
        let stride: usize = self.axes[axis + 1..].iter().map(|later| later.points.len()).product();
        cell - cell / stride % self.axes[axis].points.len() * stride
    }

    pub fn cell_count(&self) -> u64 {
        self.axes.iter().fold(1, |count: u64, axis| count.saturating_mul(axis.points.len() as u64))
    }

    /// The cell's point on each axis. The last axis changes fastest.
    pub fn points(&self, cell: u64) -> Vec<&AxisValue> {
        let (mut points, mut rest) = (Vec::new(), cell as usize);
        for axis in self.axes.iter().rev() {
            points.insert(0, &axis.points[rest % axis.points.len()]);
            rest /= axis.points.len();
        }
        points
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
        value: value.clone().into(),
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
    let point = |(index, value): (usize, &Value)| {
        let value_place = format!("{place}.{index}");
        Ok(AxisValue { value: value.clone(), edits: vec![edit(document, key, value, &place, &value_place)?] })
    };
    Ok(Axis { name: key.to_owned(), points: values.iter().enumerate().map(point).collect::<Result<_, _>>()? })
}

fn case_axis(document: &Document, cases: &Mapping) -> Result<Axis, Problem> {
    let point = |(label, changes): (&Value, &Value)| {
        let place = format!("cases.{}", inline(label));
        let changes: Mapping = read(changes).within(&place)?;
        let change = |(key, value): (&Value, &Value)| {
            let place = format!("{place}.{}", inline(key));
            edit(document, &inline(key), value, &place, &place)
        };
        Ok(AxisValue {
            value: inline(label).into(),
            edits: changes.iter().map(change).collect::<Result<_, _>>()?,
        })
    };
    if cases.is_empty() {
        return Err(Problem::at("cases", "there are none").hint("remove it"));
    }
    Ok(Axis { name: CASE_AXIS.to_owned(), points: cases.iter().map(point).collect::<Result<_, Problem>>()? })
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
