//! What the translator knows of a Luau value.
//!
//! A value is one of several [`Case`]s, and its tag says which at run time. Each part is a constant, or a variable of
//! the function being written. A *type* is a value whose parts are constants or [`Operand::Varying`].

use std::rc::Rc;

use crate::{
    Constant, Kind,
    ir::{NO, Operand},
};

#[derive(Clone, PartialEq)]
pub struct Case {
    pub kind: Kind,
    pub(super) words: [Operand; 2],
    pub(super) upvalues: Vec<Value>,
}

#[derive(Clone, PartialEq)]
pub struct Value {
    tag: Operand,
    /// At least one, in order, and each of another kind.
    cases: Rc<[Case]>,
}

impl Case {
    pub(super) fn new(kind: Kind, word: Operand) -> Self {
        Self { kind, words: [word, NO], upvalues: Vec::new() }
    }

    pub(super) fn word(&self) -> Operand {
        self.words[0]
    }

    fn map(&self, change: &mut impl FnMut(Operand, bool) -> Operand) -> Self {
        let words = [change(self.words[0], self.kind == Kind::Number), change(self.words[1], false)];
        Self {
            kind: self.kind,
            words,
            upvalues: self.upvalues.iter().map(|value| value.map(change)).collect(),
        }
    }
}

impl From<Case> for Value {
    fn from(case: Case) -> Self {
        Self { tag: case.kind.tag().into(), cases: [case].into() }
    }
}

impl From<Kind> for Value {
    fn from(kind: Kind) -> Self {
        Case::new(kind, NO).into()
    }
}

impl From<Constant> for Value {
    fn from(constant: Constant) -> Self {
        if let Constant::Number(bits) = constant {
            Self::number(Operand::Float(bits))
        } else {
            constant.kind().into()
        }
    }
}

fn forget(part: Operand, _is_float: bool) -> Operand {
    if let Operand::Variable(_) = part { Operand::Varying } else { part }
}

fn common(a: Operand, b: Operand) -> Operand {
    if a == b { a } else { Operand::Varying }
}

impl Value {
    pub fn nil() -> Self {
        Kind::Nil.into()
    }

    pub fn number(float: Operand) -> Self {
        Case::new(Kind::Number, float).into()
    }

    /// Of cases with the same kind, the first is kept.
    pub(super) fn among(tag: Operand, cases: impl IntoIterator<Item = Case>) -> Self {
        let mut cases: Vec<Case> = cases.into_iter().collect();
        cases.sort_by_key(|case| case.kind);
        cases.dedup_by_key(|case| case.kind);
        assert!(!cases.is_empty(), "a value has some kind");
        Self { tag, cases: cases.into() }
    }

    pub(super) fn tag(&self) -> Operand {
        self.only().map_or(self.tag, |case| case.kind.tag().into())
    }

    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    pub fn only(&self) -> Option<&Case> {
        self.cases.first().filter(|_| self.cases.len() == 1)
    }

    pub fn case(&self, kind: Kind) -> Option<&Case> {
        self.cases.binary_search_by_key(&kind, |case| case.kind).ok().map(|place| &self.cases[place])
    }

    pub(super) fn may_be(&self, test: impl Fn(Kind) -> bool) -> bool {
        self.cases.iter().any(|case| test(case.kind))
    }

    /// Where its kind is known to pass `test`. If none does, nothing comes there.
    pub(super) fn narrowed(&self, test: impl Fn(Kind) -> bool) -> Self {
        let cases: Rc<[Case]> = self.cases.iter().filter(|case| test(case.kind)).cloned().collect();
        if cases.is_empty() { self.clone() } else { Self { tag: self.tag, cases } }
    }

    /// Whether it is `whole`, perhaps narrowed.
    pub(super) fn is_part_of(&self, whole: &Self) -> bool {
        self.tag == whole.tag && self.cases.iter().all(|case| whole.case(case.kind) == Some(case))
    }

    /// `change` gets each part, and whether it is a float.
    pub(super) fn map(&self, change: &mut impl FnMut(Operand, bool) -> Operand) -> Self {
        Self { tag: change(self.tag, false), cases: self.cases.iter().map(|case| case.map(change)).collect() }
    }

    /// Its type.
    pub(super) fn erased(&self) -> Self {
        Self { tag: self.tag(), ..self.clone() }.map(&mut forget)
    }

    /// Covers both. A variable stays only if both have it, since it is otherwise not defined on every path.
    pub(super) fn join(&self, other: &Self) -> Self {
        if self == other {
            return self.clone();
        }
        let joined = |case: &Case, others: &Self| match others.case(case.kind) {
            None => case.map(&mut forget),
            Some(same) => Case {
                kind: case.kind,
                words: [0, 1].map(|word| common(case.words[word], same.words[word])),
                upvalues: case.upvalues.iter().zip(&same.upvalues).map(|(a, b)| a.join(b)).collect(),
            },
        };
        let new =
            other.cases.iter().filter(|case| self.case(case.kind).is_none()).map(|case| joined(case, self));
        Self::among(common(self.tag, other.tag), self.cases.iter().map(|case| joined(case, other)).chain(new))
    }

    /// Of a type: adds the parts of `value` that vary, each with whether it is a float. A case that `value` does not
    /// have gets zeros.
    pub(super) fn flatten(&self, value: Option<&Self>, parts: &mut Vec<(Operand, bool)>) {
        if self.tag == Operand::Varying {
            parts.push((value.map_or(NO, Self::tag), false));
        }
        for case in self.cases.iter() {
            let given = value.and_then(|value| value.case(case.kind));
            for word in (0..2).filter(|&word| case.words[word] == Operand::Varying) {
                let is_float = case.kind == Kind::Number;
                let zero = if is_float { Operand::Float(0) } else { NO };
                parts.push((given.map_or(zero, |given| given.words[word]), is_float));
            }
            for (place, upvalue) in case.upvalues.iter().enumerate() {
                upvalue.flatten(given.map(|given| &given.upvalues[place]), parts);
            }
        }
    }

    /// Of a type: a value, whose varying parts `part` makes in the order of [`Self::flatten`].
    pub(super) fn build(&self, mut part: impl FnMut(bool) -> Operand) -> Self {
        self.map(&mut |known, is_float| if known == Operand::Varying { part(is_float) } else { known })
    }

    /// Of a type: how many words one of its values takes.
    pub(super) fn width(&self) -> usize {
        let mut parts = Vec::new();
        self.flatten(None, &mut parts);
        parts.len()
    }

    /// How many values it is made of.
    pub(super) fn parts(&self) -> usize {
        1 + self.cases.iter().flat_map(|case| &case.upvalues).map(Self::parts).sum::<usize>()
    }
}
