//! Lets the cells of a sweep share what their links have in common.

use std::{hash::Hash, sync::Arc};

use faultgap_settings::{Files, Problem};
use faultgap_topology::{Graph, MatrixSpec};
use foldhash::HashSet;

use super::{
    changes::Changes,
    regions::Regions,
    stack::{Layer, PerLink},
};

/// A sweep of one entry then costs each cell one piece, and not the whole list.
const PIECE: usize = 64;

/// What the cells so far have made.
#[derive(Default)]
pub struct LinkCache {
    pub(super) links: Pool<PerLink>,
    pub(super) classes: Pool<Changes>,
    pub(super) layers: Pool<Layer>,
    regions: Vec<(MatrixSpec, Arc<Graph>, Arc<Regions>)>,
}

impl LinkCache {
    pub(super) fn regions(
        &mut self,
        spec: &MatrixSpec,
        graph: &Arc<Graph>,
        files: &Files,
    ) -> Result<Arc<Regions>, Problem> {
        if let Some((.., regions)) =
            self.regions.iter().find(|(own, on, _)| own == spec && Arc::ptr_eq(on, graph))
        {
            return Ok(regions.clone());
        }
        let regions = Arc::new(Regions::new(spec, graph, files)?);
        self.regions.push((spec.clone(), graph.clone(), regions.clone()));
        Ok(regions)
    }
}

pub(super) struct Pool<T>(HashSet<Arc<[T]>>);

/// A list in pieces, each of which other lists may have too.
pub(super) struct Pieces<T>(Vec<Arc<[T]>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(HashSet::default())
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    pub fn share(&mut self, items: &[T]) -> Arc<[T]> {
        self.0.get(items).cloned().unwrap_or_else(|| {
            let kept: Arc<[T]> = items.into();
            self.0.insert(kept.clone());
            kept
        })
    }

    pub fn share_pieces(&mut self, items: &[T]) -> Pieces<T> {
        Pieces(items.chunks(PIECE).map(|piece| self.share(piece)).collect())
    }
}

impl<T> Pieces<T> {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.0.iter().flat_map(|piece| piece.iter())
    }
}
