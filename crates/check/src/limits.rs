//! Limits on work, and the ways in which it ends early.

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Configurations held at once.
    pub states: u64,
    /// Steps from one configuration to another that are looked at.
    pub transitions: u64,
}

/// One of the [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    States,
    Transitions,
}

/// Why there is no verdict.
#[derive(Clone, Debug, PartialEq)]
pub enum Unfinished {
    /// Known before any work: the size, in words.
    TooLarge(String),
    /// Also known at once: the network has more nodes than this.
    TooManyNodes(u32),
    /// A limit was reached part-way.
    RanOut(Limit),
    /// The rules gave an error.
    RulesFailed(String),
    /// The rules are beyond the checker.
    Failed(String),
    /// All levels have left the start values far behind. A [`Question`](crate::Question) deals with this and the next.
    LevelsDrift,
    /// The rules tell apart rows that differ by a shift of the levels.
    LevelsMatter,
    Interrupted,
}

/// Is told now and then how much is done of how much, and answers whether to go on.
pub type Watch<'a> = &'a (dyn Fn(u64, u64) -> bool + Sync);
