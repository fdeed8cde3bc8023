//! What a host implements, and what it has for writing its part of a function.

use super::{Case, Flow, Kind, Place, Stop, Translator, Value};
use crate::{
    ir::{NO, Op, Operand},
    runtime::{HOST, service},
};

/// At least the machine's steps for one use of a host's object or function.
pub(super) const HOST_STEPS: i64 = 64;

/// One of the host's objects, such as a record in its words. All of it means what the host likes.
#[derive(Clone, Copy)]
pub struct Object {
    /// These two are known while compiling.
    pub class: u8,
    pub detail: u16,
    pub words: [Operand; 2],
}

/// Each method writes the code for one thing that a script may do. [`Stop`] leaves it to the machine: a host returns
/// that by itself for a script's error, and through [`Translator::unsupported`] for anything else.
#[allow(unused_variables)]
pub trait Host {
    /// Any [builtin](crate::Constant::Builtin) that the compiler does not know.
    fn call(&self, code: &mut Translator, name: &str, arguments: &[Value]) -> Flow<Vec<Value>> {
        Err(code.unsupported(format!("calls `{name}`")))
    }

    fn field(&self, code: &mut Translator, object: Object, name: &str) -> Flow<Value> {
        Err(Stop)
    }

    fn set_field(&self, code: &mut Translator, object: Object, name: &str, value: &Value) -> Flow<()> {
        Err(Stop)
    }

    /// `key` is a float.
    fn item(&self, code: &mut Translator, object: Object, key: Operand) -> Flow<Value> {
        Err(Stop)
    }

    fn set_item(&self, code: &mut Translator, object: Object, key: Operand, value: &Value) -> Flow<()> {
        Err(Stop)
    }

    fn length(&self, code: &mut Translator, object: Object) -> Flow<Operand> {
        Err(Stop)
    }

    /// Comes before a loop, which `is_ipairs` or else visits all entries.
    fn begin_visit(&self, code: &mut Translator, object: Object, is_ipairs: bool) -> Flow<()> {
        Err(code.unsupported("loops over a table of the host's"))
    }

    /// How many positions a loop tries.
    fn span(&self, code: &mut Translator, object: Object) -> Flow<Operand> {
        Err(Stop)
    }

    /// Whether there is an entry at a position, which counts from 0, and its key and value.
    fn entry(&self, code: &mut Translator, object: Object, at: Operand) -> Flow<(Operand, [Value; 2])> {
        Err(Stop)
    }

    /// Whether its entries are those from 1 to its length.
    fn is_list(&self, object: Object) -> bool {
        false
    }

    /// The script changes the frozen table at this place.
    fn change_frozen(&self, code: &mut Translator, place: u32) -> Stop {
        code.unsupported("changes a table that outlives the call")
    }

    /// Whether it is an error to assign this field of a [root](Translator::new_root).
    fn is_constant(&self, name: &str) -> bool {
        false
    }

    /// Whether two objects are the same one just when their classes, details and first words agree.
    fn has_identity(&self, class: u8) -> bool {
        false
    }

    /// Whether, as an upvalue, such an object stands for a variable. Its value is then its item 0.
    fn is_variable(&self, class: u8) -> bool {
        false
    }
}

impl Case {
    pub fn object(&self) -> Option<Object> {
        let Kind::Host(class, detail) = self.kind else { return None };
        Some(Object { class, detail, words: self.words })
    }
}

impl From<Object> for Value {
    fn from(Object { class, detail, words }: Object) -> Self {
        Case { words, ..Case::new(Kind::Host(class, detail), NO) }.into()
    }
}

/// Here an address is an index into the [`Memory`](crate::Memory), as the host sees it.
impl Translator<'_> {
    /// A word that nothing changes during the call.
    pub fn input(&mut self, address: impl Into<Operand>) -> Operand {
        let address = self.int(Op::Add, address, HOST);
        self.emit(Op::Input, [address])
    }

    pub fn load(&mut self, address: impl Into<Operand>) -> Operand {
        let address = self.int(Op::Add, address, HOST);
        self.emit(Op::Load, [address])
    }

    pub fn store(&mut self, address: impl Into<Operand>, int: impl Into<Operand>) {
        let address = self.int(Op::Add, address, HOST);
        self.code.store(address, int.into(), Op::Load);
    }

    /// The address of new words, which last until the entry returns.
    pub fn scratch(&mut self, words: Operand) -> Flow<Operand> {
        self.take_from_heap(words).map(|address| self.int(Op::Subtract, address, HOST))
    }

    /// Asks the [`Services`](crate::Services) of the call.
    pub fn ask<const N: usize>(&mut self, service: u32, arguments: [Operand; N]) -> Operand {
        self.emit(Op::Serve(service::FIRST_OF_HOST + service), arguments)
    }

    /// The tag and bits of a value that means the same after the call, as [`Kind::constant`] takes them.
    pub fn encode(&mut self, value: &Value) -> Flow<[Operand; 2]> {
        for case in value.cases().iter().filter(|case| !case.kind.is_plain()) {
            self.unsupported("keeps a table, a function or a new string beyond the call");
            self.without(value, case.kind)?;
        }
        let (is_number, bits) = (
            self.is(value, Kind::Number),
            value.case(Kind::Number).map_or(NO, |number| self.emit(Op::ToBits, [number.word()])),
        );
        Ok([value.tag(), self.emit(Op::Select, [is_number, bits, NO])])
    }

    /// The inverse of [`Self::encode`], for a value that is known to be one of `kinds`.
    pub fn decode(&mut self, [tag, bits]: [Operand; 2], kinds: impl IntoIterator<Item = Kind>) -> Value {
        let number = self.emit(Op::FromBits, [bits]);
        Value::among(
            tag,
            kinds.into_iter().map(|kind| Case::new(kind, if kind == Kind::Number { number } else { NO })),
        )
    }

    /// Notes that the host's `place` may hold these kinds, and gives all that any entry has noted there.
    pub fn kinds_kept(&mut self, place: usize, kinds: impl IntoIterator<Item = Kind>) -> Flow<Vec<Kind>> {
        let cases = kinds.into_iter().filter(|kind| kind.is_plain()).map(|kind| Case::new(kind, NO));
        let known = self.admit(Place::Host(place), &Value::among(Operand::Varying, cases))?;
        Ok(known.cases().iter().map(|case| case.kind).collect())
    }

    /// The string at `index` among `names`.
    pub fn name_at(&mut self, names: &[&str], index: Operand) -> Value {
        let kinds: Vec<Kind> =
            names.iter().map(|name| Kind::Text(self.snapshot.intern(name.as_bytes()))).collect();
        let tag = if kinds.is_sorted_by(|a, b| a.tag() + 1 == b.tag()) {
            self.int(Op::Add, index, kinds[0].tag())
        } else {
            kinds.iter().enumerate().skip(1).fold(kinds[0].tag().into(), |otherwise, (place, kind)| {
                let is_it = self.int(Op::Equal, index, place);
                self.emit(Op::Select, [is_it, kind.tag().into(), otherwise])
            })
        };
        self.decode([tag, NO], kinds)
    }

    /// The inverse of [`Self::name_at`], for a value that must be one of `names`.
    pub fn index_among(&mut self, names: &[&str], value: &Value) -> Flow<Operand> {
        self.refuse_opaque(value)?;
        let index = names.iter().enumerate().fold((-1i64).into(), |otherwise, (place, name)| {
            let kind = Kind::Text(self.snapshot.intern(name.as_bytes()));
            let is_it = self.is(value, kind);
            self.emit(Op::Select, [is_it, place.into(), otherwise])
        });
        let is_known = self.int(Op::Below, index, names.len());
        self.guard(is_known).map(|()| index)
    }
}
