//! Keyed random streams. A draw depends on what it is for, never on what was drawn before it, so two runs that
//! differ in one setting share every other draw.

use rand::{Rng, SeedableRng};

pub type Stream = rand_xoshiro::SplitMix64;

/// A node in the tree of purposes that grows from a seed and a replicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(u64);

impl Key {
    pub fn new(seed: u64, replicate: u64) -> Self {
        Self(0).at(seed).at(replicate)
    }

    /// The child key with this number.
    #[inline]
    pub fn at(self, index: u64) -> Self {
        // An odd multiplier unrelated to the stream's own increment keeps children apart from the parent's draws.
        Self(Stream::seed_from_u64(self.0 ^ index.wrapping_mul(0xd134_2543_de82_ef95)).next_u64())
    }

    /// The child key for, say, one message on one link.
    #[inline]
    pub fn at_pair(self, owner: u32, count: u32) -> Self {
        self.at(u64::from(owner) << 32 | u64::from(count))
    }

    /// The child key for a purpose that has a key of its own.
    #[inline]
    pub fn with(self, other: Self) -> Self {
        self.at(other.0)
    }

    /// The child key with this name.
    pub fn named(self, purpose: &str) -> Self {
        purpose.bytes().fold(self.at(u64::MAX), |key, byte| key.at(byte.into()))
    }

    #[inline]
    pub fn stream(self) -> Stream {
        Stream::seed_from_u64(self.0)
    }
}
