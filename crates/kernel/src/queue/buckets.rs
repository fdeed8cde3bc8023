//! A ring of unsorted buckets. Each is a chain of chunks from one arena, so memory follows the number of
//! pending events rather than the number of buckets.

use super::Packed;

const CHUNK: usize = 32;

/// Where a bucket's events are in the arena: from the start of chunk `head` up to position `tail`.
#[derive(Clone, Copy, Default)]
pub struct Chain {
    head: u32,
    /// Zero for an empty bucket.
    tail: u32,
}

#[derive(Default)]
pub struct Ring {
    /// A power of two in length, and at least 64.
    chains: Vec<Chain>,
    occupied: Vec<u64>,
}

impl Ring {
    fn new(len: usize) -> Self {
        Self { chains: vec![Chain::default(); len], occupied: vec![0; len / 64] }
    }

    #[inline]
    fn slot(&self, bucket: u64) -> usize {
        bucket as usize & (self.chains.len() - 1)
    }

    fn occupied_slots(&self) -> impl Iterator<Item = usize> {
        self.occupied.iter().enumerate().flat_map(|(word, &bits)| {
            let nonzero = |bits: u64| (bits != 0).then_some(bits);
            std::iter::successors(nonzero(bits), move |bits| nonzero(bits & (bits - 1)))
                .map(move |bits| word * 64 + bits.trailing_zeros() as usize)
        })
    }

    /// The occupied buckets with their numbers, given the number of the ring's first.
    pub fn chains(&self, first: u64) -> impl Iterator<Item = (u64, Chain)> {
        let number = move |slot: usize| first + self.slot((slot as u64).wrapping_sub(first)) as u64;
        self.occupied_slots().map(move |slot| (number(slot), self.chains[slot]))
    }
}

#[derive(Default)]
pub struct Buckets {
    ring: Ring,
    len: usize,
    arena: Vec<Packed>,
    next_chunk: Vec<u32>,
    free_chunks: Vec<u32>,
    /// The events of the last chain released, if it had several chunks.
    gathered: Vec<Packed>,
}

impl Buckets {
    pub fn new(len: usize) -> Self {
        Self { ring: Ring::new(len), ..Self::default() }
    }

    #[inline]
    pub fn ring_len(&self) -> u64 {
        self.ring.chains.len() as u64
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, bucket: u64, event: Packed) {
        let position = self.claim(bucket);
        self.arena[position] = event;
        self.len += 1;
    }

    /// Each event comes with its bucket, which then becomes its position: one loop would wait on each store's address.
    #[inline]
    pub fn push_all(&mut self, events: &mut [(u64, Packed)]) {
        self.len += events.len();
        events.iter_mut().for_each(|(place, _)| *place = self.claim(*place) as u64);
        let arena = &mut self.arena[..];
        events.iter().for_each(|&(position, event)| arena[position as usize] = event);
    }

    /// The position in the arena for a bucket's next event.
    #[inline(always)]
    fn claim(&mut self, bucket: u64) -> usize {
        let slot = self.ring.slot(bucket);
        let mut position = self.ring.chains[slot].tail as usize;
        if position.is_multiple_of(CHUNK) {
            position = self.add_chunk(slot);
        }
        self.ring.chains[slot].tail = position as u32 + 1;
        position
    }

    #[cold]
    fn add_chunk(&mut self, slot: usize) -> usize {
        let chunk = self.free_chunks.pop().unwrap_or_else(|| {
            self.arena.extend([Packed::default(); CHUNK]);
            self.next_chunk.push(0);
            self.next_chunk.len() as u32 - 1
        });
        match self.ring.chains[slot].tail as usize {
            0 => self.ring.chains[slot].head = chunk,
            tail => self.next_chunk[tail / CHUNK - 1] = chunk,
        }
        self.ring.occupied[slot / 64] |= 1 << (slot % 64);
        chunk as usize * CHUNK
    }

    /// The first occupied bucket of the ring that starts at bucket `first`.
    #[inline]
    pub fn first_occupied(&self, first: u64) -> Option<u64> {
        if self.len == 0 {
            return None;
        }
        let mut bucket = first;
        loop {
            let slot = self.ring.slot(bucket);
            match self.ring.occupied[slot / 64] >> (slot % 64) {
                0 => bucket = (bucket | 63) + 1,
                bits => return Some(bucket + u64::from(bits.trailing_zeros())),
            }
        }
    }

    /// Empties an occupied bucket, and lends out its events.
    #[inline]
    pub fn drain(&mut self, bucket: u64) -> &[Packed] {
        let slot = self.ring.slot(bucket);
        self.ring.occupied[slot / 64] &= !(1 << (slot % 64));
        let chain = std::mem::take(&mut self.ring.chains[slot]);
        self.release(chain)
    }

    /// Frees a chain's chunks, and lends out its events in the order pushed.
    #[inline]
    pub fn release(&mut self, chain: Chain) -> &[Packed] {
        let first = chain.head as usize * CHUNK;
        let events = if (chain.tail as usize).wrapping_sub(first + 1) < CHUNK {
            self.free_chunks.push(chain.head);
            &self.arena[first..chain.tail as usize]
        } else {
            self.gathered.clear();
            for span in spans(chain, &self.next_chunk) {
                self.free_chunks.push((span.start / CHUNK) as u32);
                self.gathered.extend_from_slice(&self.arena[span]);
            }
            &self.gathered
        };
        self.len -= events.len();
        events
    }

    /// Starts an empty ring. The old one's chains stay in the arena until they are released.
    pub fn replace_ring(&mut self, len: usize) -> Ring {
        std::mem::replace(&mut self.ring, Ring::new(len))
    }

    pub fn events(&self) -> impl Iterator<Item = &Packed> {
        let spans = self.ring.chains(0).flat_map(|(_, chain)| spans(chain, &self.next_chunk));
        spans.flat_map(|span| &self.arena[span])
    }

    pub fn clear(&mut self) {
        let slots: Vec<usize> = self.ring.occupied_slots().collect();
        for slot in slots {
            let chain = std::mem::take(&mut self.ring.chains[slot]);
            self.free_chunks.extend(spans(chain, &self.next_chunk).map(|span| (span.start / CHUNK) as u32));
        }
        self.ring.occupied.fill(0);
        self.len = 0;
    }
}

/// The filled part of each chunk of an occupied bucket.
#[inline]
fn spans(chain: Chain, next_chunk: &[u32]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let last = (chain.tail as usize - 1) / CHUNK;
    let next = move |&chunk: &usize| (chunk != last).then(|| next_chunk[chunk] as usize);
    std::iter::successors(Some(chain.head as usize), next).map(move |chunk| {
        chunk * CHUNK..if chunk == last { chain.tail as usize } else { (chunk + 1) * CHUNK }
    })
}
