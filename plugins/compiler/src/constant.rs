//! Luau's values as they are known while compiling, and the tags that tell their kinds apart at run time.

/// The constructor of a table, or the declaration of a shared variable, on one chain of calls.
pub type Site = u32;

/// A string. Equal strings have the same number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(pub(crate) u32);

impl Text {
    /// No string has this number. It names the field in which a table of compiled code keeps its metatable.
    pub(crate) const METATABLE: Self = Self((1 << ID_BITS) - 1);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Constant {
    Nil,
    Flag(bool),
    /// Its bits.
    Number(u64),
    Text(Text),
    /// A function of the library or the host, by a name such as `math.max`.
    Builtin(Text),
    /// A place in [`Snapshot::frozen`].
    Frozen(u32),
    /// Something that the [`Host`](crate::Host) stands for, by its class and detail.
    Host(u8, u16),
}

/// What a value is, short of the number or the address that goes with it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Nil,
    False,
    True,
    /// Its word is a float.
    Number,
    /// No value at all, where a function returns more on one path than on another.
    Absent,
    /// Among a closure's upvalues: that closure.
    Itself,
    /// Its word is an integer that only the translator's own loops see.
    Position,
    /// What `next` gives of a table that is not empty. It may only be tested for nil.
    SomeKey,
    Text(Text),
    /// A string of at most this length that is never worked out. It can serve as an error's message.
    Opaque(u32),
    Builtin(Text),
    Frozen(u32),
    /// Made by compiled code. Its word is its address.
    Table(Site),
    /// A local variable that closures share. Its word is its address.
    Cell(Site),
    /// Made by compiled code, from this function and with this frozen table of globals.
    Closure(u32, u32),
    Host(u8, u16),
}

impl Constant {
    pub fn number(number: f64) -> Self {
        Self::Number(number.to_bits())
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match self {
            Self::Nil => Kind::Nil,
            Self::Flag(false) => Kind::False,
            Self::Flag(true) => Kind::True,
            Self::Number(_) => Kind::Number,
            Self::Text(text) => Kind::Text(text),
            Self::Builtin(name) => Kind::Builtin(name),
            Self::Frozen(place) => Kind::Frozen(place),
            Self::Host(class, detail) => Kind::Host(class, detail),
        }
    }

    /// Its tag and its bits, as [`Kind::constant`] takes them.
    #[inline]
    pub fn encoded(self) -> [i64; 2] {
        [self.kind().tag(), if let Self::Number(bits) = self { bits as i64 } else { 0 }]
    }

    /// As a key, -0 is 0.
    pub(crate) fn as_key(self) -> Self {
        if self == Self::number(-0.0) { Self::number(0.0) } else { self }
    }
}

const ID_BITS: u32 = 24;

impl Kind {
    /// Nil and false have the two lowest, so that one comparison tests for truth.
    #[inline]
    pub fn tag(self) -> i64 {
        let (class, id) = match self {
            Self::Nil => (0, 0),
            Self::False => (0, 1),
            Self::True => (0, 2),
            Self::Number => (0, 3),
            Self::Absent => (0, 4),
            Self::Itself => (0, 5),
            Self::Position => (0, 6),
            Self::SomeKey => (0, 7),
            Self::Text(text) => (1, text.0),
            Self::Builtin(name) => (2, name.0),
            Self::Frozen(place) => (3, place),
            Self::Opaque(length) => (4, length),
            Self::Table(site) => (5, site),
            Self::Cell(site) => (6, site),
            Self::Closure(prototype, _) => (7, prototype),
            Self::Host(class, detail) => (8, u32::from(class) << 16 | u32::from(detail)),
        };
        debug_assert!(id < 1 << ID_BITS);
        class << ID_BITS | i64::from(id)
    }

    /// What tells a tag from the others of its class.
    pub(crate) fn id(tag: i64) -> u32 {
        tag as u32 % (1 << ID_BITS)
    }

    /// The value that has this tag, and these bits if it is a number.
    #[inline]
    pub fn constant(tag: i64, bits: u64) -> Option<Constant> {
        Some(match (tag >> ID_BITS, Self::id(tag)) {
            (0, 0) => Constant::Nil,
            (0, id @ (1 | 2)) => Constant::Flag(id == 2),
            (0, 3) => Constant::Number(bits),
            (1, id) => Constant::Text(Text(id)),
            (2, id) => Constant::Builtin(Text(id)),
            (3, id) => Constant::Frozen(id),
            _ => return None,
        })
    }

    pub(crate) fn is_true(self) -> bool {
        self > Self::False
    }

    /// Whether a tag and a number say all of such a value, even after the call.
    pub(crate) fn is_plain(self) -> bool {
        Self::constant(self.tag(), 0).is_some()
    }
}
