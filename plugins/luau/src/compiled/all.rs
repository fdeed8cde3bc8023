//! `all` in compiled code. It follows [`crate::all`]. The network is not copied: each read is a service.

use faultgap_compiler::{
    Constant, Flow, Kind, NO, Object, Op, Operand, Services, Stop, Translator, Value, YES,
};

use super::{
    objects::{Schema, class},
    required, test,
    variables::{Run, find},
    word,
};
use crate::{
    all::{Arguments, PropertyKind},
    constants::Constants,
};

/// For now, and for the moment before a step.
pub const METHODS: [&str; 6] =
    ["all.read", "all.is_up", "all.neighbour", "before.read", "before.is_up", "before.neighbour"];

/// Each takes a node, and comes in two: the second is for the moment before a step.
mod service {
    /// Also takes an offset in its state.
    pub const WORD: u32 = 0;
    /// Also takes an offset, and an address at which the number of words to copy there is stored.
    pub const COPY: u32 = 2;
    pub const IS_UP: u32 = 4;
    pub const ID: u32 = 6;
    pub const DEGREE: u32 = 8;
    /// Also takes a port.
    pub const NEIGHBOUR: u32 = 10;
}

/// It shows the first `variables` of the schema.
pub fn object(variables: usize, is_before: bool) -> Value {
    Object { class: class::ALL, detail: 2 * variables as u16 + u16::from(is_before), words: [NO; 2] }.into()
}

/// The [`Arguments`] of a function.
fn arguments(code: &mut Translator, variables: usize, has_before: bool, has_number: bool) -> Vec<Value> {
    let bits = code.input(word::ARGUMENTS);
    let number = has_number.then(|| Value::number(code.emit(Op::FromBits, [bits])));
    [has_before.then(|| object(variables, true)), Some(object(variables, false)), number]
        .into_iter()
        .flatten()
        .collect()
}

/// The entry of a property.
pub fn holds(code: &mut Translator, function: Constant, kind: PropertyKind, variables: usize) -> Flow<()> {
    let is_recurring = kind == PropertyKind::Recurring;
    let arguments = arguments(code, variables, is_recurring || kind == PropertyKind::Step, is_recurring);
    test(code, Some(function), &arguments).map(|holds| code.store(word::ANSWER, holds))
}

/// The entry of `score`. Its answer is the bits of a float.
pub fn score(
    code: &mut Translator,
    function: Option<Constant>,
    variables: usize,
    has_time: bool,
) -> Flow<()> {
    let arguments = arguments(code, variables, false, has_time);
    let [score] = code.call_for(&required(function)?, &arguments)?;
    let score = code.float(&score)?;
    let (size, bits) = (code.emit(Op::Absolute, [score]), code.emit(Op::ToBits, [score]));
    let is_finite = code.emit(Op::FloatLess, [size, Operand::float(f64::INFINITY)]);
    code.guard(is_finite).map(|()| code.store(word::ANSWER, bits))
}

pub fn field(schema: &Schema, code: &mut Translator, all: Object, name: &str) -> Flow<Value> {
    let moment = usize::from(all.detail % 2);
    Ok(match name {
        "nodes" => Constant::number(schema.nodes.into()).into(),
        "options" => schema.options.into(),
        "leaders" if !schema.has_leaders => return Err(Stop),
        "leaders" | "tokens" => {
            let total = code.input(word::TOTALS + 2 * moment + usize::from(name == "tokens"));
            code.small(total)
        }
        _ => {
            let mut methods = METHODS[3 * moment..][..3].iter();
            code.builtin_named(
                methods.find(|method| method.split('.').next_back() == Some(name)).ok_or(Stop)?,
            )
        }
    })
}

/// `method` is a place in [`METHODS`].
pub fn call<'a>(
    schema: &Schema<'a>,
    code: &mut Translator,
    method: usize,
    arguments: &[Value],
) -> Flow<Value> {
    let [all, node, rest @ ..] = arguments else { return Err(Stop) };
    let variables = all.cases().iter().find_map(|case| match case.kind {
        Kind::Host(class::ALL, detail) => Some(usize::from(detail / 2)),
        _ => None,
    });
    let is_all = all.cases().iter().all(|case| matches!(case.kind, Kind::Host(class::ALL, _)));
    code.guard((is_all && !schema.withheld.contains(&"index")).into())?;
    let (node, moment) = (code.whole(node, NO, i64::from(schema.nodes) - 1)?, method as u32 / 3);
    match (method % 3, rest) {
        (0, [name, ..]) => code.by_text(name, |code, name| match &code.spelling(name)[..] {
            "id" if schema.withheld.contains(&"id") => Err(Stop),
            name @ ("id" | "degree") => {
                let constant = code.ask(if name == "id" { service::ID } else { service::DEGREE }, [node]);
                Ok(code.small(constant))
            }
            name => read(schema, code, variables.ok_or(Stop)?, name, node, moment),
        }),
        (1, _) => {
            let is_up = code.ask(service::IS_UP + moment, [node]);
            Ok(code.flag(is_up))
        }
        (2, [port, ..]) => {
            let port = code.whole(port, YES, i64::from(u32::MAX))?;
            let neighbour = code.ask(service::NEIGHBOUR, [node, port]);
            Ok(code.small(neighbour))
        }
        _ => Err(Stop),
    }
}

fn read<'a>(
    schema: &Schema<'a>,
    code: &mut Translator,
    variables: usize,
    name: &str,
    node: Operand,
    moment: u32,
) -> Flow<Value> {
    let slots = &schema.slots[..variables];
    let has_ports = slots.iter().any(|slot| {
        slot.variable.per_port || (!slot.variable.is_scalar() && slot.variable.domain.names_a_node())
    });
    let degree = if has_ports { code.ask(service::DEGREE, [node]) } else { YES };
    let run = find(code, slots, name, NO, degree)?;
    if run.slot.variable.is_scalar() {
        let word = code.ask(service::WORD + moment, [node, run.address]);
        return run.show(code, word);
    }
    let width = run.width(code);
    let room = code.int(Op::Add, width, YES);
    let address = code.scratch(room)?;
    // The machine makes a table of it.
    let steps = code.int(Op::Multiply, room, 4i64);
    code.charge(steps)?;
    code.store(address, width);
    code.ask(service::COPY + moment, [node, run.address, address]);
    schema.value(code, Run { address, ..run })
}

/// Serves one call.
pub struct Network<'a> {
    constants: &'a Constants,
    arguments: &'a Arguments<'a>,
}

impl<'a> Network<'a> {
    /// Also writes what is an input to the host's `words`.
    #[inline]
    pub fn new(constants: &'a Constants, arguments: &'a Arguments, words: &mut [i64]) -> Self {
        for (place, moment) in [Some(&arguments.now), arguments.before.as_ref()].into_iter().enumerate() {
            if let Some(moment) = moment {
                words[word::TOTALS + 2 * place] = moment.totals.leaders.into();
                words[word::TOTALS + 2 * place + 1] = moment.totals.tokens.into();
            }
        }
        if let Some(number) = arguments.number {
            words[word::ARGUMENTS] = number.to_bits() as i64;
        }
        Self { constants, arguments }
    }
}

impl Services for Network<'_> {
    fn serve(&mut self, service: u32, [node, b, c]: [i64; 3], words: &mut [i64]) -> Option<i64> {
        let Arguments { now, before, .. } = self.arguments;
        let moment = if service.is_multiple_of(2) { now } else { before.as_ref()? };
        let (state, node) = (moment.states.get(node as usize)?, node as u32);
        Some(match service - service % 2 {
            service::WORD => *state.get(b as usize)?,
            service::COPY => {
                let width = *words.get(c as usize)? as usize;
                words
                    .get_mut(c as usize..)?
                    .get_mut(..width)?
                    .copy_from_slice(state.get(b as usize..)?.get(..width)?);
                0
            }
            service::IS_UP => moment.presence.is_up(node).into(),
            service::ID => self.constants.id(node).into(),
            service::DEGREE => self.constants.graph.degree(node).into(),
            _ => (*self.constants.graph.neighbours(node).get(b as usize - 1)?).into(),
        })
    }
}
