//! Values on their way between a script and the host. A script's tables are read by the same conventions as YAML.

use faultgap_kernel::Time;
use faultgap_settings::{Duration, Mapping, Value as Setting, inline};
use mlua::{Lua, Table, Value};
use serde::{Deserialize, Deserializer, de::Error};

use crate::vm::{Handler, Result, ValueRef, Values};

/// What stands for a function among settings.
const FUNCTION: &str = "a function";
/// The work of reading one value of a table as a setting.
const STEPS_PER_VALUE: usize = 8;
const DEEPEST: u32 = 32;
const MOST_VALUES: u32 = 10_000_000;

/// A field of a declaration that must be a function.
#[derive(Clone, Copy)]
pub struct Callable;

impl Callable {
    pub fn is(setting: &Setting) -> bool {
        setting == FUNCTION
    }
}

impl<'de> Deserialize<'de> for Callable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let found = Setting::deserialize(deserializer)?;
        let wrong = || D::Error::custom(format!("expected a function, found `{}`", inline(&found)));
        Self::is(&found).then_some(Self).ok_or_else(wrong)
    }
}

pub fn to_setting(value: &Value) -> Result<Setting> {
    convert(value, 0, &mut 0)
}

fn convert(value: &Value, depth: u32, count: &mut u32) -> Result<Setting> {
    *count += 1;
    Ok(match value {
        _ if depth > DEEPEST || *count > MOST_VALUES => {
            return Err("a table is too deep or too large, or holds itself".into());
        }
        Value::Boolean(flag) => (*flag).into(),
        Value::Integer(number) => (*number).into(),
        Value::Number(number) => (*number).into(),
        Value::String(text) => text.to_string_lossy().into(),
        Value::Function(_) => FUNCTION.into(),
        Value::Table(table) => convert_table(table, depth + 1, count)?,
        _ => Setting::Null,
    })
}

/// An empty table is null, which reads as an empty list or map.
fn convert_table(table: &Table, depth: u32, count: &mut u32) -> Result<Setting> {
    let (mut items, mut fields) = (vec![Setting::Null; table.raw_len()], Vec::new());
    for pair in table.pairs::<Value, Value>() {
        let (key, value) = pair?;
        let place = key.as_usize().and_then(|place| items.get_mut(place.checked_sub(1)?));
        match (place, &key) {
            (Some(item), _) => *item = convert(&value, depth, count)?,
            (None, Value::String(name)) if table.raw_len() == 0 => {
                fields.push((name.to_string_lossy(), convert(&value, depth, count)?));
            }
            _ => return Err("a table must be a list without gaps, or have only names as keys".into()),
        }
    }
    fields.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(match (items.is_empty(), fields.is_empty()) {
        (true, true) => Setting::Null,
        (true, false) => {
            fields.into_iter().map(|(name, value)| (name.into(), value)).collect::<Mapping>().into()
        }
        (false, _) => items.into(),
    })
}

/// Its tables are frozen.
pub fn from_setting(lua: &Lua, setting: &Setting) -> Result<Value> {
    Ok(match setting {
        Setting::Null => Value::Nil,
        Setting::Bool(flag) => Value::Boolean(*flag),
        Setting::Number(number) => Value::Number(number.as_f64().unwrap_or_default()),
        Setting::String(text) => Value::String(lua.create_string(text)?),
        Setting::Sequence(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            for (place, item) in (1..).zip(items) {
                table.raw_set(place, from_setting(lua, item)?)?;
            }
            frozen(table)
        }
        Setting::Mapping(fields) => {
            let table = lua.create_table_with_capacity(0, fields.len())?;
            for (name, value) in fields {
                table.raw_set(inline(name), from_setting(lua, value)?)?;
            }
            frozen(table)
        }
        Setting::Tagged(tagged) => from_setting(lua, &tagged.value)?,
    })
}

pub fn frozen(table: Table) -> Value {
    table.set_readonly(true);
    Value::Table(table)
}

/// Scripts count time in milliseconds.
#[inline]
pub fn millis(time: Time) -> f64 {
    Duration(time).as_millis()
}

impl Values<'_> {
    /// The arguments of `owner:method(...)`.
    #[inline]
    pub fn of_method(self, owner: &str, method: &str) -> Result<Self> {
        match self.get(0) {
            ValueRef::Table => Ok(self.rest()),
            _ => Err(format!("write `{owner}:{method}(...)`, with a colon").into()),
        }
    }

    /// The result of a function that answers yes or no.
    #[inline]
    pub fn yes_or_no(results: Values) -> Result<bool> {
        results.get(0).flag("the result")
    }

    pub fn setting<T: serde::de::DeserializeOwned>(self, place: usize) -> Result<T> {
        let mut count = 0;
        let setting = convert(&self.value(place)?, 0, &mut count)?;
        self.spend(STEPS_PER_VALUE * (count as usize - 1));
        Ok(faultgap_settings::read(&setting)?)
    }

    /// `name` stands for the function in errors.
    pub fn handler(self, place: usize, name: &'static str) -> Result<Handler> {
        match self.value(place)? {
            Value::Function(function) => Handler::new(self.lua, name, function),
            _ => Err(self.get(place).is_not(&format!("what `{name}` runs"), "a function")),
        }
    }
}
