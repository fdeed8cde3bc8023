//! Keyed random streams. A draw depends on what it is for, never on what was drawn before it, so two runs that
//! differ in one setting share every other draw.

use std::convert::Infallible;

use rand::{Rng, TryRng, rand_core::utils::fill_bytes_via_next_word};

/// SplitMix64. Every message gets a stream of its own, and a library's constructor would not be inlined.
#[derive(Clone, Debug)]
pub struct Stream(u64);

impl Stream {
    /// The next state, after two rounds of shifting and multiplying.
    #[inline]
    fn mixed(&mut self, rounds: [(u32, u64); 2]) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        rounds.iter().fold(self.0, |word, &(shift, factor)| (word ^ (word >> shift)).wrapping_mul(factor))
    }
}

impl TryRng for Stream {
    type Error = Infallible;

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        let word = self.mixed([(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)]);
        Ok(word ^ (word >> 31))
    }

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.mixed([(33, 0x62a9_d9ed_7997_05f5), (28, 0xcb24_d0a5_c88c_35b3)]) >> 32) as u32)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

/// A node in the tree of purposes that grows from a seed and a replicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(u64);

impl Key {
    #[inline]
    pub fn new(seed: u64, replicate: u64) -> Self {
        Self(0).at(seed).at(replicate)
    }

    /// The child key with this number.
    #[inline]
    pub fn at(self, index: u64) -> Self {
        // An odd multiplier unrelated to the stream's own increment keeps children apart from the parent's draws.
        Self(Stream(self.0 ^ index.wrapping_mul(0xd134_2543_de82_ef95)).next_u64())
    }

    /// The child key for, say, one message on one link. Each number steps by an odd constant of its own, as a
    /// stream's state does, so the mixing that its draws and children get is enough.
    #[inline]
    pub fn at_pair(self, owner: u32, count: u32) -> Self {
        let owner = u64::from(owner).wrapping_mul(0xa076_1d64_78bd_642f);
        Self(self.0 ^ owner.wrapping_add(u64::from(count).wrapping_mul(0xe703_7ed1_a0b4_28db)))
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
        Stream(self.0)
    }
}

#[test]
fn a_stream_is_splitmix64() {
    let mut ours = Stream(2027);
    let mut reference: rand_xoshiro::SplitMix64 = rand::SeedableRng::seed_from_u64(2027);
    for _ in 0..100 {
        assert_eq!((ours.next_u64(), ours.next_u32()), (reference.next_u64(), reference.next_u32()));
    }
}

/// Every two of the draws next to each other, by owner, count or turn, fill a 16 by 16 table evenly.
#[test]
fn neighbouring_pairs_draw_independently() {
    let key = Key::new(1, 0);
    let draw = |owner, count, turn| {
        let mut stream = key.at_pair(owner, count).stream();
        std::iter::repeat_with(|| stream.next_u64()).nth(turn).unwrap()
    };
    for (owners, counts, turn) in
        [(1, 0, 0), (0, 1, 0), (1, 1, 0), (0, 0, 1), (1, 0, 1), (0, 1, 1), (256, 0, 0)]
    {
        for shift in [0, 30, 60] {
            let mut table = [0.0_f64; 256];
            for (owner, count) in (0..256).flat_map(|owner| (0..256).map(move |count| (owner, count))) {
                let pair = [draw(owner, count, 0), draw(owner + owners, count + counts, turn)];
                table[pair.iter().fold(0, |high, word| high << 4 | (word >> shift) as usize & 15)] += 1.0;
            }
            // With 255 degrees of freedom, chi-squared leaves this range less than once in 100,000 times.
            let chi_squared: f64 = table.iter().map(|seen| (seen - 256.0).powi(2) / 256.0).sum();
            assert!(
                (165.0..370.0).contains(&chi_squared),
                "{chi_squared} at {owners} {counts} {turn} {shift}"
            );
        }
    }
}
