//! `me`, `neighbours` and the draws of guarded rules, in compiled code. It follows `guarded/inputs.rs` and `hosts.rs`.

use std::cell::Cell;

use faultgap_compiler::{Constant, Flow, Host, NO, Object, Op, Operand, Stop, Translator, Value, YES};
use faultgap_topology::Shape;

use super::{PRIVILEGE, STEP_BIT, UNIFORM, neighbour, word};
use crate::{
    compiled::{
        draws,
        objects::{Schema, class::OWN},
        variables::{find, runs},
    },
    guarded::frame::Frame,
    random::RANDOM,
    variables::Slot,
};

/// The detail of each is its layer. For neighbours it is twice that, plus 1 if they show digests.
const ME: u8 = OWN;
const NEIGHBOURS: u8 = OWN + 1;
/// Its word is the address of its record.
const NEIGHBOUR: u8 = OWN + 2;

pub struct Arguments<'a> {
    pub frame: &'a Frame,
    pub schema: &'a Schema<'a>,
    /// By layer: what it sees of a neighbour.
    pub seen: &'a [Vec<Slot>],
    /// The words of a neighbour's view.
    pub view: usize,
    /// Whether any function reads a neighbour's `id`, `degree` or `my_port`.
    pub reads_constants: Cell<bool>,
}

impl Arguments<'_> {
    pub fn me(layer: usize) -> Value {
        Object { class: ME, detail: layer as u16, words: [NO; 2] }.into()
    }

    pub fn neighbours(layer: usize, with_digests: bool) -> Value {
        Object { class: NEIGHBOURS, detail: 2 * layer as u16 + u16::from(with_digests), words: [NO; 2] }
            .into()
    }

    /// Of the node's state. Its new state follows, and then its neighbours' records.
    pub fn width(&self, code: &mut Translator) -> Operand {
        let degree = code.input(word::DEGREE);
        runs(code, self.schema.slots, NO, degree).1
    }

    /// Whether there is a neighbour at this port, which counts from 0, and the address of its record.
    pub fn record(&self, code: &mut Translator, port: Operand) -> (Operand, Operand) {
        let width = self.width(code);
        let [states, offset] = [(width, 2), (port, neighbour::VIEW + self.view)]
            .map(|(count, each)| code.int(Op::Multiply, count, each));
        let first = code.int(Op::Add, states, word::STATE);
        let address = code.int(Op::Add, offset, first);
        (code.input(address), address)
    }

    fn constant(&self, code: &mut Translator, name: &str, address: impl Into<Operand>) -> Flow<Value> {
        code.guard((!self.schema.withheld.contains(&name)).into())?;
        let word = code.input(address);
        Ok(code.small(word))
    }

    fn of_me(&self, code: &mut Translator, layer: usize, name: &str) -> Flow<Value> {
        let is_ring = self.frame.guarded.description.shape == Shape::Ring;
        match name {
            "index" => self.constant(code, name, word::INDEX),
            "id" => self.constant(code, name, word::ID),
            "degree" => self.constant(code, name, word::DEGREE),
            "left" if is_ring => self.constant(code, name, word::LEFT),
            "right" if is_ring => self.constant(code, name, word::RIGHT),
            "nodes" => Ok(Constant::number(self.schema.nodes.into()).into()),
            "options" => Ok(self.schema.options.into()),
            _ => {
                let degree = code.input(word::DEGREE);
                let run = find(
                    code,
                    &self.schema.slots[..self.frame.readable(layer).len()],
                    name,
                    word::STATE.into(),
                    degree,
                )?;
                self.schema.value(code, run)
            }
        }
    }

    fn of_neighbour(
        &self,
        code: &mut Translator,
        Object { detail, words: [record, _], .. }: Object,
        name: &str,
    ) -> Flow<Value> {
        let layer = usize::from(detail / 2);
        let offset = match name {
            "id" => neighbour::ID,
            "degree" => neighbour::DEGREE,
            "my_port" if self.frame.readable(layer).iter().all(|slot| slot.variable.name != name) => {
                neighbour::MY_PORT
            }
            "digest" if detail % 2 == 1 => neighbour::DIGEST,
            _ => {
                let view = code.int(Op::Add, record, neighbour::VIEW);
                return find(code, &self.seen[layer], name, view, YES)
                    .and_then(|run| self.schema.value(code, run));
            }
        };
        self.reads_constants.update(|reads| reads || offset != neighbour::DIGEST);
        let address = code.int(Op::Add, record, offset);
        self.constant(code, name, address)
    }
}

impl Host for Arguments<'_> {
    fn call(&self, code: &mut Translator, name: &str, arguments: &[Value]) -> Flow<Vec<Value>> {
        let first = arguments.first().cloned().unwrap_or_else(Value::nil);
        // Each of the host's functions is a draw.
        code.store(word::HAS_DRAWN, YES);
        Ok(vec![match name {
            RANDOM => {
                let [least, most] = draws::bounds(code, arguments)?.ok_or(Stop)?;
                let span = code.int(Op::Subtract, most, least);
                let fits = code.int(Op::Below, span, i64::from(u32::MAX));
                code.guard(fits)?;
                let drawn = code.ask(UNIFORM, [span]);
                let whole = code.int(Op::Add, drawn, least);
                Value::number(code.emit(Op::ToFloat, [whole]))
            }
            "faultgap.privilege" => {
                let count = code.whole(&first, YES, i64::from(u32::MAX))?;
                let picked = code.ask(PRIVILEGE, [count]);
                code.key_of(picked)
            }
            "faultgap.step_bit" => {
                let (is_own, degree) =
                    (code.is(&first, faultgap_compiler::Kind::Nil), code.input(word::DEGREE));
                let draw = |code: &mut Translator, is_own| {
                    let port = if is_own { NO } else { code.whole(&first, YES, degree)? };
                    let bit = code.ask(STEP_BIT, [port]);
                    Ok(vec![code.flag(bit)])
                };
                return code.either(is_own, draw);
            }
            _ => return Err(code.unsupported(format!("calls `{name}`"))),
        }])
    }

    fn field(&self, code: &mut Translator, object: Object, name: &str) -> Flow<Value> {
        match object.class {
            ME => self.of_me(code, object.detail.into(), name),
            NEIGHBOUR => self.of_neighbour(code, object, name),
            _ => Err(Stop),
        }
    }

    fn item(&self, code: &mut Translator, object: Object, key: Operand) -> Flow<Value> {
        let degree = self.length(code, object)?;
        let key = code.whole(&Value::number(key), -(1i64 << 53), 1i64 << 53)?;
        let port = code.int(Op::Subtract, key, YES);
        let (is_port, (is_present, [_, neighbour])) =
            (code.int(Op::Below, port, degree), self.entry(code, object, port)?);
        // What was read past the last port is dropped here.
        let is_there = code.emit(Op::Select, [is_port, is_present, NO]);
        Ok(code.select(is_there, &neighbour, &Value::nil()))
    }

    fn length(&self, code: &mut Translator, object: Object) -> Flow<Operand> {
        code.guard((object.class == NEIGHBOURS).into()).map(|()| code.input(word::DEGREE))
    }

    fn begin_visit(&self, code: &mut Translator, object: Object, _: bool) -> Flow<()> {
        if object.class != NEIGHBOURS {
            return Err(code.unsupported("goes through all the fields of a node"));
        }
        // The machine looks at every neighbour before it loops.
        let most = self.frame.constants.graph.node_count();
        if most <= FEW_NODES {
            code.spend(most.into());
            return Ok(());
        }
        let degree = code.input(word::DEGREE);
        code.charge(degree)
    }

    fn entry(&self, code: &mut Translator, object: Object, at: Operand) -> Flow<(Operand, [Value; 2])> {
        let (is_present, address) = self.record(code, at);
        Ok((
            is_present,
            [code.key_of(at), Object { class: NEIGHBOUR, words: [address, NO], ..object }.into()],
        ))
    }

    fn has_identity(&self, _: u8) -> bool {
        true
    }
}

/// With no more than these, it costs little to count as if each node had them all for neighbours.
const FEW_NODES: u32 = 4096;
