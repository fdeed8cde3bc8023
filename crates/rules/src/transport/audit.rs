//! Sets what a move read beside the truth.

use std::borrow::Cow;

use faultgap_kernel::Key;
use faultgap_topology::{LinkId, NodeId};

use super::Transport;
use crate::{Move, Neighbour, Neighbours, Rules, rules::SampledChoices};

impl<R: Rules> Transport<R> {
    /// Counts a move that differs from the one on true states, and fails an audited attempt that read anything else.
    /// `key` is that of the move's choices.
    #[inline]
    pub(super) fn audit(&mut self, node: NodeId, made: Option<&Move<R::State>>, key: Key) {
        let read = if self.parameters.atomic { &self.snapshots } else { &self.caches };
        let read = &read[self.graph.link_indices(node)];
        let audited = self.parameters.audit && !self.nodes[node as usize].tainted;
        let kept = self.observer.truth.neighbours(node).0;
        if !audited && read == kept {
            return;
        }
        let truth: Cow<[_]> = if audited || self.observer.truth.has_absences() {
            self.true_neighbours(node, self.has_digests()).into()
        } else {
            kept.into()
        };
        let same = |(read, truth): (&Neighbour<R::View>, &Neighbour<R::View>)| {
            read == truth || !(read.present || truth.present)
        };
        if audited && !read.iter().zip(truth.iter()).all(same) {
            let name = self.graph.name(node);
            self.observer.failure = Some(format!("audit: node {name} committed on views that were not true"));
        }
        let right = self.observer.truth.rule(node, Neighbours(&truth), &mut SampledChoices::new(key));
        self.counts.wrong_moves +=
            u64::from(made.is_some_and(|made| right.is_none_or(|right| right.state != made.state)));
    }

    /// Worked out afresh from the states. A crashed neighbour counts until it is suspected.
    fn true_neighbours(&self, node: NodeId, with_digests: bool) -> Vec<Neighbour<R::View>> {
        let truth = &self.observer.truth;
        let across = |link: LinkId| {
            let neighbour = self.graph.target(link);
            let digest = || truth.digest(neighbour, Neighbours(&self.true_neighbours(neighbour, false)));
            let present = truth.is_present(link) || !self.ports[link as usize].down;
            Neighbour {
                view: truth.view_across(link),
                digest: if with_digests { digest() } else { 0 },
                present,
            }
        };
        self.graph.links(node).map(across).collect()
    }
}
