//! Which edge a statement means, and which values it leaves it with, as Graphviz has it.

use std::borrow::Cow;

use faultgap_settings::Problem;
use foldhash::HashMap;

use crate::{
    file::{builder::GraphBuilder, ids::FileIndex},
    links::{LinkQuantity, LinkValues},
};

/// The quantities that a list of attributes sets. A blank sets one too, to a missing value.
#[derive(Clone, Copy, Default)]
pub(super) struct EdgeAttributes {
    is_set: [bool; 4],
    values: LinkValues,
}

impl EdgeAttributes {
    pub fn set(&mut self, quantity: LinkQuantity, value: f64) {
        (self.is_set[quantity as usize], self.values[quantity]) = (true, value);
    }

    #[inline]
    pub fn over(self, mut under: Self) -> Self {
        if self.is_set != [false; 4] {
            let set = LinkQuantity::ALL.into_iter().filter(|&quantity| self.is_set[quantity as usize]);
            set.for_each(|quantity| under.set(quantity, self.values[quantity]));
        }
        under
    }
}

/// What an edge statement says of each of its edges.
pub(super) struct Statement<'a> {
    pub directed: bool,
    pub defaults: EdgeAttributes,
    pub settings: EdgeAttributes,
    pub key: Option<Cow<'a, str>>,
}

/// An edge's ends and its key.
type Identity<'a> = ((FileIndex, FileIndex), Option<Cow<'a, str>>);

/// In a strict graph, or under the same `key`, naming an edge again changes it and makes no new one.
#[derive(Default)]
pub(super) struct EdgeIndex<'a> {
    pub strict: bool,
    /// Places in the builder's list. A strict graph fills this only once it has values, so a plain one costs nothing.
    known: HashMap<Identity<'a>, usize>,
}

impl<'a> EdgeIndex<'a> {
    #[inline]
    pub fn add(
        &mut self,
        builder: &mut GraphBuilder,
        ends: (FileIndex, FileIndex),
        statement: &Statement<'a>,
    ) -> Result<(), Problem> {
        let &Statement { directed, defaults, settings, ref key } = statement;
        let values = settings.over(defaults).values;
        let is_tracked =
            if self.strict { !(values.is_empty() && self.known.is_empty()) } else { key.is_some() };
        if is_tracked {
            let identity =
                |(a, b): (FileIndex, FileIndex)| if directed { (a, b) } else { (a.min(b), a.max(b)) };
            if self.strict && self.known.is_empty() {
                self.known.extend(
                    builder.edges.ends.iter().zip(0..).map(|(&ends, at)| ((identity(ends), None), at)),
                );
            }
            let (key, new) = (key.clone().filter(|_| !self.strict), builder.edges.ends.len());
            let edge = *self.known.entry((identity(ends), key)).or_insert(new);
            if edge != new {
                // Defaults apply only when an edge is made.
                let values = &mut builder.edges.values;
                let before = EdgeAttributes { values: values.values(edge), ..EdgeAttributes::default() };
                values.set(edge, settings.over(before).values);
                return Ok(());
            }
        }
        builder.edge(ends, directed, values)
    }
}
