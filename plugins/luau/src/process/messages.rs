//! A script's messages, as they travel.

use std::{ops::Deref, rc::Rc};

use faultgap_kernel::{Message, Stream, encoded_size};
use faultgap_process::Kinds;
use faultgap_rules::{Layout, Node, Slots};
use faultgap_settings::{Mapping, Value};
use faultgap_topology::{Graph, NodeId};
use rand::RngExt;
use serde::{Deserialize, Serialize, Serializer};

use crate::{
    compiled::copy,
    variables::{Given, Slot, runs, variables, width},
    vm::{Result, ValueRef, Values, unknown},
};

/// No field of a message depends on a node.
const ANYBODY: Node = Node { index: 0, degree: 0 };
/// A message with more values than this is never packed.
const MOST_PACKED: usize = 16;

/// One kind of message, on a network of known size.
#[derive(Clone)]
pub struct Kind {
    /// `None` for the one `message` of a script, whose fields are passed in order.
    pub name: Option<&'static str>,
    pub fields: Vec<Slot>,
}

/// A script's kinds of message, from which messages are made.
#[derive(Default)]
pub struct MessageKinds {
    kinds: Rc<[Kind]>,
    /// For each kind, the body that all of its packed messages share.
    bodies: Vec<Rc<Body>>,
}

/// It is two words, which stay in registers on the way to the queue and back. Most messages have a few small values,
/// which share the first word equally. Any other has a body of its own.
#[derive(Clone, Deserialize)]
#[serde(from = "(u8, Slots)")]
pub struct ScriptMessage {
    packed: u64,
    body: Rc<Body>,
}

struct Body {
    /// Its place among the script's kinds.
    kind: u8,
    /// Those kinds, if they have names, for whoever reads the message on its way. A datagram does not carry them.
    kinds: Option<Rc<[Kind]>>,
    width: usize,
    /// Of each packed value. If it is 0, the values are here instead.
    bits: u32,
    values: Slots,
}

impl Deref for MessageKinds {
    type Target = [Kind];

    fn deref(&self) -> &[Kind] {
        &self.kinds
    }
}

impl FromIterator<Kind> for MessageKinds {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        let kinds: Rc<[Kind]> = kinds.into_iter().collect();
        let body = |(place, kind): (usize, &Kind)| {
            let width = width(&kind.fields, ANYBODY);
            let bits = if width <= MOST_PACKED { u64::BITS / width.max(1) as u32 } else { 0 };
            Rc::new(Body {
                kind: place as u8,
                kinds: kind.name.map(|_| kinds.clone()),
                width,
                bits,
                values: Slots::default(),
            })
        };
        Self { bodies: kinds.iter().enumerate().map(body).collect(), kinds }
    }
}

impl From<(u8, Slots)> for ScriptMessage {
    fn from((kind, values): (u8, Slots)) -> Self {
        Self::with_body(kind, None, values)
    }
}

/// The first value gets the highest bits. `None` if one does not fit.
#[inline(always)]
fn pack(values: &[i64], bits: u32) -> Option<u64> {
    if let [only] = values {
        return Some(*only as u64);
    }
    let spare = u64::BITS - Some(bits).filter(|&bits| bits > 0)?;
    values.iter().try_rfold(0u64, |packed, &value| {
        (value << spare >> spare == value).then(|| packed.rotate_right(bits) | (value << spare) as u64)
    })
}

impl MessageKinds {
    /// How many values a message of this kind has.
    #[inline(always)]
    pub fn width(&self, kind: usize) -> usize {
        self.bodies[kind].width
    }

    #[inline(always)]
    pub fn message(&self, kind: usize, values: &[i64]) -> ScriptMessage {
        let body = &self.bodies[kind];
        match pack(values, body.bits) {
            Some(packed) => ScriptMessage { packed, body: body.clone() },
            None => ScriptMessage::with_body(body.kind, body.kinds.clone(), values.into()),
        }
    }

    /// From the arguments of `send` or `broadcast` that follow the port.
    pub fn compose(&self, arguments: Values) -> Result<ScriptMessage> {
        let Kind { name: None, fields } = &self[0] else { return self.compose_named(arguments) };
        if arguments.count() != fields.len() {
            let (declared, sent) = (fields.len(), arguments.count());
            return Err(format!("`message` declares {declared} fields, and {sent} are sent").into());
        }
        let mut values = Slots::default();
        for (place, field) in fields.iter().enumerate() {
            values.0.push(field.admit(arguments.get(place), ANYBODY)?);
        }
        Ok(self.message(0, &values))
    }

    fn compose_named(&self, arguments: Values) -> Result<ScriptMessage> {
        let names = || self.iter().filter_map(|kind| kind.name);
        let kind = place_among(names(), arguments.get(0), "kind of message")?;
        let (name, fields) = (self[kind].name.unwrap_or_default(), &self[kind].fields);
        if !matches!(arguments.get(1), ValueRef::Table | ValueRef::Nil) || arguments.count() > 2 {
            return Err(format!("the fields of `{name}` must be in one table, by name").into());
        }
        let (mut values, mut given) = (std::iter::repeat_n(0, self.width(kind)).collect::<Slots>(), 0);
        let take = |key: ValueRef, value: ValueRef| {
            let place = place_among(fields.iter().map(|field| field.variable.name), key, "field")?;
            let (field, run) = runs(fields, ANYBODY).nth(place).expect("it was found among them");
            given += 1;
            if field.variable.is_scalar() {
                return field.admit(value, ANYBODY).map(|value| values[run.start] = value);
            }
            arguments.spend(run.len());
            field.take(&field_of(arguments, field)?, ANYBODY, &mut values[run], Given::All)
        };
        arguments.fields(1, take).map_err(|error| format!("in `{name}`, {error}"))?;
        let is_missing = |field: &&Slot| field_of(arguments, field).is_ok_and(|value| value.is_nil());
        match fields.iter().filter(|_| given < fields.len()).find(is_missing) {
            Some(missing) => Err(format!("`{name}` needs the field `{}`", missing.variable.name).into()),
            None => Ok(self.message(kind, &values)),
        }
    }
}

impl ScriptMessage {
    #[inline(never)]
    fn with_body(kind: u8, kinds: Option<Rc<[Kind]>>, values: Slots) -> Self {
        Self { packed: 0, body: Rc::new(Body { kind, kinds, width: values.len(), bits: 0, values }) }
    }

    /// Of its kind, among the script's.
    #[inline(always)]
    pub fn place(&self) -> usize {
        self.body.kind.into()
    }

    /// Writes its values to the start of `words`, if they fit.
    #[inline(always)]
    pub fn unpack(&self, words: &mut [i64]) -> Option<()> {
        let (Body { width, bits, values, .. }, mut packed) = (&*self.body, self.packed);
        match words.get_mut(..*width)? {
            words if *bits == 0 => copy(values, words),
            [only] => *only = packed as i64,
            words => {
                for word in words {
                    (*word, packed) = (packed as i64 >> (u64::BITS - bits), packed.rotate_left(*bits));
                }
            }
        }
        Some(())
    }

    pub fn values(&self) -> Slots {
        let mut values: Slots = std::iter::repeat_n(0, self.body.width).collect();
        self.unpack(&mut values);
        values
    }

    /// As traces and faults read it.
    fn written(&self, kinds: &[Kind]) -> Value {
        let (kind, nowhere) = (&kinds[self.place()], Graph::from_edges(1, std::iter::empty()));
        let Some(name) = kind.name else { return faultgap_settings::write(&self.values()) };
        let Value::Mapping(fields) = Layout::new(&nowhere, 0, variables(&kind.fields)).show(&self.values())
        else {
            unreachable!("variables are shown by name")
        };
        let as_written = |((name, value), field): ((Value, Value), &Slot)| (name, with_flags(value, field));
        let fields = fields.into_iter().zip(&kind.fields).map(as_written);
        [("kind".into(), name.into())].into_iter().chain(fields).collect::<Mapping>().into()
    }
}

/// A script sends flags, and so a script that intercepts them should not read numbers.
fn with_flags(value: Value, field: &Slot) -> Value {
    match value {
        Value::Sequence(items) => items.into_iter().map(|item| with_flags(item, field)).collect(),
        Value::Number(number) if field.is_flag() => (number.as_i64() != Some(0)).into(),
        other => other,
    }
}

/// One field of the table that follows the kind.
fn field_of(arguments: Values, field: &Slot) -> Result<mlua::Value> {
    let table = arguments.value(1)?;
    Ok(table.as_table().map_or(Ok(mlua::Value::Nil), |table| table.raw_get(field.variable.name))?)
}

/// The place of the name that a script has given.
#[inline]
pub fn place_among(
    names: impl Iterator<Item = &'static str> + Clone,
    given: ValueRef,
    what: &str,
) -> Result<usize> {
    let is_it = |name: &str| matches!(given, ValueRef::Text(text) if text == name.as_bytes());
    names.clone().position(is_it).ok_or_else(|| unknown(what, given, &names.collect::<Vec<_>>()))
}

impl Serialize for ScriptMessage {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        match &self.body.kinds {
            _ if !to.is_human_readable() => (self.body.kind, self.values()).serialize(to),
            Some(kinds) => self.written(kinds).serialize(to),
            None => self.values().serialize(to),
        }
    }
}

impl Message for ScriptMessage {
    /// A script with one `message` has no kind to send.
    fn size(&self) -> u64 {
        if self.body.kinds.is_some() { encoded_size(self) } else { encoded_size(&self.values()) }
    }
}

impl Kinds for ScriptMessage {
    type Fields = Rc<MessageKinds>;

    fn kind(&self) -> &'static str {
        self.body.kinds.as_ref().and_then(|kinds| kinds[self.place()].name).unwrap_or("message")
    }

    fn show(&self, kinds: &Rc<MessageKinds>) -> Value {
        self.written(kinds)
    }

    fn garbage(
        _: Option<&Self>,
        kinds: &Rc<MessageKinds>,
        graph: &Graph,
        node: NodeId,
        draws: &mut Stream,
    ) -> Self {
        let kind = if kinds.len() > 1 { draws.random_range(0..kinds.len() as u32) as usize } else { 0 };
        kinds.message(kind, &Layout::new(graph, node, variables(&kinds[kind].fields)).random(draws))
    }
}

#[test]
fn packing_keeps_each_value_that_it_takes() {
    for width in 0..=MOST_PACKED {
        let bits = u64::BITS / width.max(1) as u32;
        let (least, most) = (i64::MIN >> (u64::BITS - bits), i64::MAX >> (u64::BITS - bits));
        let values = Vec::from_iter([least, most, -1, 0, 1].into_iter().cycle().take(width));
        let body = Rc::new(Body { kind: 0, kinds: None, width, bits, values: Slots::default() });
        assert_eq!(ScriptMessage { packed: pack(&values, bits).unwrap(), body }.values()[..], values);
        assert!(
            width < 2
                || [least - 1, most + 1].iter().all(|&beyond| pack(&vec![beyond; width], bits).is_none())
        );
    }
}
