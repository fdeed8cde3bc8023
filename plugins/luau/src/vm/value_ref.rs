//! One value from a script, and the checks that it is what the host expects.

use std::fmt;

use faultgap_kernel::Time;
use faultgap_settings::Duration;
use mlua::Value;

use super::{Error, Result};

/// Whole numbers up to this size are exact in Luau.
pub const LARGEST: i64 = 1 << 53;

#[derive(Clone, Copy)]
pub enum ValueRef<'a> {
    Nil,
    Flag(bool),
    Number(f64),
    Text(&'a [u8]),
    Table,
    Function,
    Other,
}

impl ValueRef<'_> {
    /// Shows `look` a value that is not on the stack.
    pub fn with<T>(value: &Value, look: impl FnOnce(ValueRef) -> T) -> T {
        let seen = match value {
            Value::String(text) => return look(ValueRef::Text(&text.as_bytes())),
            Value::Nil => ValueRef::Nil,
            Value::Boolean(flag) => ValueRef::Flag(*flag),
            Value::Integer(number) => ValueRef::Number(*number as f64),
            Value::Number(number) => ValueRef::Number(*number),
            Value::Table(_) => ValueRef::Table,
            Value::Function(_) => ValueRef::Function,
            _ => ValueRef::Other,
        };
        look(seen)
    }

    /// `what` names the value in an error.
    #[inline]
    pub fn whole(self, what: &str, least: i64, most: i64) -> Result<i64> {
        match self {
            Self::Number(number)
                if number as i64 as f64 == number && (least..=most).contains(&(number as i64)) =>
            {
                Ok(number as i64)
            }
            _ if most == LARGEST && least == -LARGEST => Err(self.is_not(what, "a whole number")),
            _ => Err(self.is_not(what, &format!("a whole number from {least} to {most}"))),
        }
    }

    /// A script's port or timer, which counts from 1, as one that counts from 0.
    #[inline]
    pub fn ordinal(self, what: &str, count: u32) -> Result<u32> {
        Ok(self.whole(what, 1, count.into())? as u32 - 1)
    }

    #[inline]
    pub fn flag(self, what: &str) -> Result<bool> {
        if let Self::Flag(flag) = self { Ok(flag) } else { Err(self.is_not(what, "true or false")) }
    }

    #[inline]
    pub fn span(self, what: &str) -> Result<Time> {
        match self {
            Self::Number(ms) if (0.0..=Duration::MAX.as_millis()).contains(&ms) => Ok(Self::nanoseconds(ms)),
            _ => Err(self.is_not(what, "a number of milliseconds, from 0 to 9 years")),
        }
    }

    #[inline]
    pub fn nanoseconds(ms: f64) -> Time {
        (ms * 1e6 + 0.5) as Time
    }

    #[cold]
    pub fn is_not(self, what: &str, expected: &str) -> Error {
        format!("{what} must be {expected}, not {self}").into()
    }
}

impl fmt::Display for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => f.write_str("nil"),
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "{:?}", String::from_utf8_lossy(&text[..text.len().min(60)])),
            Self::Table => f.write_str("a table"),
            Self::Function => f.write_str("a function"),
            Self::Other => f.write_str("a value of another type"),
        }
    }
}
