//! Strings. Compiled code knows only constant ones. It lets others be made, so that they can be an error's message.

use super::{Flow, Kind, Stop, Translator, Value};
use crate::{
    Constant, Text,
    ir::{Op, Operand, YES},
    runtime::service,
};

/// Longer strings could bring the machine near its limits.
const LONGEST: usize = 512;
/// Of a number, a flag or nil, when it is written out.
const LONGEST_WORD: usize = 32;

impl Kind {
    pub(super) fn is_string(self) -> bool {
        matches!(self, Self::Text(_) | Self::Opaque(_))
    }
}

impl Translator<'_> {
    pub fn text(&mut self, text: &str) -> Value {
        Constant::Text(self.snapshot.intern(text.as_bytes())).into()
    }

    pub fn spelling(&self, text: Text) -> String {
        self.snapshot.spelling(text)
    }

    pub fn refuse_opaque(&mut self, value: &Value) -> Flow<()> {
        let is_opaque = value.may_be(|kind| matches!(kind, Kind::Opaque(_)));
        if is_opaque { Err(self.unsupported("uses a string that it has put together")) } else { Ok(()) }
    }

    /// Writes `body` for each string that `value` may be. It must be one.
    pub fn by_text(
        &mut self,
        value: &Value,
        mut body: impl FnMut(&mut Self, Text) -> Flow<Value>,
    ) -> Flow<Value> {
        self.refuse_opaque(value)?;
        self.map_cases(
            value,
            |this, case| if let Kind::Text(text) = case.kind { body(this, text) } else { Err(Stop) },
        )
    }

    pub(super) fn method_of_strings(&mut self, name: Text) -> Flow<Value> {
        let name = format!("string.{}", self.spelling(name));
        match &name[..] {
            "string.format" | "string.byte" | "string.len" => Ok(self.builtin_named(&name)),
            _ => Err(self.unsupported(format!("uses `{name}`"))),
        }
    }

    pub(super) fn precedes(&mut self, a: &Value, b: &Value, or_equals: bool) -> Flow<Operand> {
        let answer = self.by_text(a, |this, a| {
            this.by_text(b, |this, b| {
                let precedes = this.snapshot.bytes(a) < this.snapshot.bytes(b);
                Ok(Constant::Flag(precedes || (or_equals && a == b)).into())
            })
        })?;
        self.condition(&answer)
    }

    pub(super) fn concatenate(&mut self, parts: &[Value]) -> Flow<Value> {
        let known = parts.iter().map(|part| {
            let case = part.only()?;
            match (case.kind, case.word().as_float()) {
                (Kind::Text(text), _) => Some(self.snapshot.bytes(text).to_vec()),
                (_, Some(number @ 1.0..1e9)) if number.fract() == 0.0 => {
                    Some(number.to_string().into_bytes())
                }
                _ => None,
            }
        });
        let known = known.collect::<Option<Vec<_>>>().map(|parts| parts.concat());
        let opaque = self.opaque(parts.iter().map(|part| (part, false)))?;
        Ok(known.map_or(opaque, |text| Constant::Text(self.snapshot.intern(&text)).into()))
    }

    /// A string made of `parts`. Each is a string or a number, or with its flag, also true, false or nil.
    pub(super) fn opaque<'v>(&mut self, parts: impl IntoIterator<Item = (&'v Value, bool)>) -> Flow<Value> {
        let mut length = 0;
        for (part, takes_any) in parts {
            let mut longest = 0;
            for case in part.cases() {
                longest = longest.max(match case.kind {
                    Kind::Text(text) => self.snapshot.bytes(text).len(),
                    Kind::Opaque(length) => length as usize,
                    Kind::Number => LONGEST_WORD,
                    Kind::Nil | Kind::False | Kind::True if takes_any => LONGEST_WORD,
                    kind => self.without(part, kind).map(|_| 0)?,
                });
            }
            length += longest;
        }
        self.spend(64);
        match length.next_power_of_two() {
            length @ ..=LONGEST => Ok(Kind::Opaque(length as u32).into()),
            _ => Err(self.unsupported("puts a long string together")),
        }
    }

    /// An interpolated string is a call of this too.
    pub(super) fn format(&mut self, pattern: &Value, values: &[Value]) -> Flow<Value> {
        self.by_text(pattern, |this, text| {
            let (spelling, mut values) = (this.spelling(text).replace("%%", ""), values.iter());
            let mut parts = vec![(pattern, false)];
            for directive in spelling.split('%').skip(1) {
                let value = values.next().ok_or(Stop)?;
                match directive.bytes().next() {
                    Some(b'*' | b's') => {}
                    Some(b'd') => this.whole(value, -(1i64 << 53), 1i64 << 53).map(drop)?,
                    Some(b'g') => this.float(value).map(drop)?,
                    _ => return Err(this.unsupported("formats a string")),
                }
                parts.push((value, directive.starts_with('*')));
            }
            this.opaque(parts)
        })
    }

    /// `string.byte`, for a place within the string.
    pub(super) fn byte(&mut self, text: &Value, place: &Value) -> Flow<Value> {
        self.by_text(text, |this, text| {
            let place = this.whole(place, YES, this.snapshot.bytes(text).len())?;
            let index = this.int(Op::Subtract, place, YES);
            let byte = this.emit(Op::Serve(service::BYTE), [Kind::Text(text).tag().into(), index]);
            Ok(this.small(byte))
        })
    }
}
