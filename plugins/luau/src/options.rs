//! The options that a script declares, and the values that a scenario gives them.

use std::collections::BTreeMap;

use faultgap_kernel::fault::{Timing, Victims};
use faultgap_settings::{
    Duration, Files, Mapping, Probability, Problem, ProblemKind, Value, Within, inline, read, write,
};
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    names::check_name,
    vm::{LARGEST, text_of},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    r#type: Type,
    default: Option<Value>,
    /// Without a default or a value, it is nil.
    #[serde(default)]
    optional: bool,
    min: Option<Value>,
    max: Option<Value>,
    choices: Option<Vec<String>>,
    description: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Type {
    Number,
    Integer,
    Duration,
    Probability,
    Flag,
    Text,
    File,
    Nodes,
    Mode,
}

pub struct Options {
    /// A map, as the script sees it.
    pub values: Value,
    /// Of all that are declared, with or without a value.
    pub names: Vec<String>,
    /// The options that choose nodes, and those that hold protocol options. The rest of the cell must suit them.
    pub victims: Vec<(String, Victims)>,
    pub modes: Vec<(String, Value)>,
}

impl Options {
    pub fn declared(written: &Value, for_fault: bool) -> Result<BTreeMap<String, Declared>, Problem> {
        let declared: BTreeMap<String, Declared> = read(written)?;
        let taken = [&["kind", "path"][..], if for_fault { &Timing::KEYS } else { &[] }].concat();
        for (name, option) in &declared {
            check_name(name, &taken).and_then(|()| option.check(for_fault)).within(name)?;
        }
        Ok(declared)
    }

    /// What a scenario may write for the options of a protocol.
    pub fn schema(declared: &BTreeMap<String, Declared>, generator: &mut SchemaGenerator) -> Schema {
        let required = declared.iter().filter(|(_, option)| option.default.is_none() && !option.optional);
        let options = declared.iter().map(|(name, option)| (name, option.schema(generator)));
        json_schema!({
            "type": "object",
            "properties": BTreeMap::from_iter(options),
            "required": Vec::from_iter(required.map(|(name, _)| name)),
            "additionalProperties": false,
        })
    }

    /// Also gives the options as a scenario would write them, with their defaults.
    pub fn new(
        declared: BTreeMap<String, Declared>,
        given: &Mapping,
        files: &Files,
    ) -> Result<(Self, Mapping), Problem> {
        if let Some(key) = given.keys().map(inline).find(|key| !declared.contains_key(key)) {
            return Err(Problem::unknown_key("option", &key, declared.keys()).within(key));
        }
        let (mut values, mut resolved, mut victims, mut modes) =
            (Mapping::new(), Mapping::new(), vec![], vec![]);
        let names = declared.keys().cloned().collect();
        for (name, option) in declared {
            let written = match given.get(&name).filter(|value| !value.is_null()).or(option.default.as_ref())
            {
                Some(written) => written,
                None if option.optional => continue,
                None => {
                    return Err(Problem::new(format!("`{name}` is missing"))
                        .hint(format!("add `{name}: ...` here"))
                        .of_kind(ProblemKind::Missing));
                }
            };
            let (tidy, mut value) = option.admit(written).within(&name)?;
            match option.r#type {
                Type::File => value = text_of(&inline(&tidy), files).within(&name)?.into(),
                Type::Nodes => victims.push((name.clone(), read(&tidy)?)),
                Type::Mode => modes.push((name.clone(), std::mem::replace(&mut value, name.as_str().into()))),
                _ => {}
            }
            values.insert(name.as_str().into(), value);
            resolved.insert(name.into(), tidy);
        }
        Ok((Self { values: values.into(), names, victims, modes }, resolved))
    }
}

impl Declared {
    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        let mut schema = match self.r#type {
            Type::Number => generator.subschema_for::<f64>(),
            Type::Integer => generator.subschema_for::<i64>(),
            Type::Duration => generator.subschema_for::<Duration>(),
            Type::Probability => generator.subschema_for::<Probability>(),
            Type::Flag => generator.subschema_for::<bool>(),
            Type::Text | Type::File => generator.subschema_for::<String>(),
            Type::Nodes | Type::Mode => Schema::default(),
        };
        let bound = |bound: &Option<Value>| bound.clone().filter(Value::is_number);
        let facts = json_schema!({
            "description": self.description,
            "default": self.default,
            "minimum": bound(&self.min),
            "maximum": bound(&self.max),
            "enum": self.choices,
        });
        let given = facts.as_object().into_iter().flatten().filter(|(_, fact)| !fact.is_null());
        schema.ensure_object().extend(given.map(|(key, fact)| (key.clone(), fact.clone())));
        schema
    }

    fn check(&self, for_fault: bool) -> Result<(), Problem> {
        if matches!(self.r#type, Type::Nodes | Type::Mode) && !for_fault {
            return Err(Problem::at("type", "only a fault can have an option of this type"));
        }
        if self.choices.is_some() && self.r#type != Type::Text {
            return Err(Problem::unused("choices", "the option is not text"));
        }
        if self.optional && self.default.is_some() {
            return Err(Problem::unused("optional", "the option has a default"));
        }
        let is_number =
            matches!(self.r#type, Type::Number | Type::Integer | Type::Duration | Type::Probability);
        for (key, bound) in [("min", &self.min), ("max", &self.max)] {
            match bound {
                Some(_) if !is_number => return Err(Problem::unused(key, "the option is not a number")),
                Some(bound) => _ = self.r#type.parse(bound).within(key)?,
                None => {}
            }
        }
        self.default.iter().try_for_each(|default| self.admit(default).map(drop)).within("default")
    }

    /// [`Type::parse`], within the bounds and choices.
    fn admit(&self, written: &Value) -> Result<(Value, Value), Problem> {
        let (tidy, value) = self.r#type.parse(written)?;
        for (words, bound, beyond) in [
            ("at least", &self.min, std::cmp::Ordering::Less),
            ("at most", &self.max, std::cmp::Ordering::Greater),
        ] {
            if let Some((shown, bound)) = bound.as_ref().map(|bound| self.r#type.parse(bound)).transpose()?
                && value.as_f64().partial_cmp(&bound.as_f64()) == Some(beyond)
            {
                return Err(Problem::new(format!("must be {words} {}", inline(&shown))));
            }
        }
        match &self.choices {
            Some(choices) if !choices.contains(&inline(&tidy)) => {
                Err(Problem::unknown("choice", &inline(&tidy), choices))
            }
            _ => Ok((tidy, value)),
        }
    }
}

impl Type {
    /// The value in its usual spelling, and as the script sees it.
    fn parse(self, written: &Value) -> Result<(Value, Value), Problem> {
        fn tidy<T: DeserializeOwned + Serialize>(written: &Value) -> Result<Value, Problem> {
            read::<T>(written).map(|value| write(&value))
        }
        let value = match self {
            Self::Duration => {
                return read(written).map(|span: Duration| (write(&span), span.as_millis().into()));
            }
            Self::Number if written.is_i64() || written.is_u64() => {
                exact(written).and_then(|_| tidy::<f64>(written))
            }
            Self::Number => tidy::<f64>(written),
            Self::Integer => exact(written).map(Value::from),
            Self::Probability => tidy::<Probability>(written),
            Self::Flag => tidy::<bool>(written),
            Self::Text | Self::File => tidy::<String>(written),
            Self::Nodes => tidy::<Victims>(written),
            Self::Mode => tidy::<Mapping>(written),
        }?;
        Ok((value.clone(), value))
    }
}

/// A whole number that a script sees as it was written.
pub fn exact(written: &Value) -> Result<i64, Problem> {
    let inexact = || Problem::new("is past 2^53, beyond which Luau's numbers are not exact");
    if written.as_f64().is_some_and(|number| number.abs() > LARGEST as f64) {
        return Err(inexact());
    }
    Some(read(written)?).filter(|whole| (-LARGEST..=LARGEST).contains(whole)).ok_or_else(inexact)
}
