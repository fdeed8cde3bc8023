//! What a rule reads.

use faultgap_topology::Port;

/// What a node knows of the neighbour at one port.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Neighbour<V> {
    pub view: V,
    /// Its [`digest`](crate::Rules::digest), for rules that declare one.
    pub digest: u32,
    /// False if it has crashed, is suspected or is not linked.
    pub present: bool,
}

impl<V> Neighbour<V> {
    pub fn new(view: V, digest: u32) -> Self {
        Self { view, digest, present: true }
    }
}

/// A node's neighbours, without those that are not there.
pub struct Neighbours<'a, V>(pub &'a [Neighbour<V>]);

impl<V> Clone for Neighbours<'_, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for Neighbours<'_, V> {}

impl<'a, V> Neighbours<'a, V> {
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (Port, &'a V)> + Clone {
        self.present().map(|(port, neighbour)| (port, &neighbour.view))
    }

    #[inline]
    pub fn views(self) -> impl Iterator<Item = &'a V> + Clone {
        self.iter().map(|(_, view)| view)
    }

    #[inline]
    pub fn digests(self) -> impl Iterator<Item = (Port, u32)> + Clone {
        self.present().map(|(port, neighbour)| (port, neighbour.digest))
    }

    #[inline]
    pub fn get(self, port: Port) -> Option<&'a V> {
        self.0.get(port as usize).filter(|neighbour| neighbour.present).map(|neighbour| &neighbour.view)
    }

    #[inline]
    fn present(self) -> impl Iterator<Item = (Port, &'a Neighbour<V>)> + Clone {
        (0..).zip(self.0).filter(|(_, neighbour)| neighbour.present)
    }
}
