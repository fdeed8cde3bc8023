//! Calls compiled rules. Each method gives `None` if the machine must answer.

use std::sync::Arc;

use faultgap_compiler::{Entry, Memory, Runnable, Services};
use faultgap_kernel::Record;
use faultgap_rules::{Choices, Marks, Move, Neighbour, Neighbours, Node, Slots};
use faultgap_topology::{Graph, NodeId, Port};

use super::{Compiled, PRIVILEGE, STEP_BIT, UNIFORM, entries::NO_MOVE, neighbour, word};
use crate::{
    all::Arguments,
    compiled::{all::Network, copy, record_columns},
    constants::Constants,
    guarded::{declaration::Function, frame::Frame},
};

/// Compiled rules in one trial.
pub struct Native {
    compiled: Arc<Compiled>,
    memory: Memory,
    /// How many of the host's words the node that was last shown takes.
    used: usize,
    /// The choices of the rule under way, or of the one that has just bailed out.
    pub drawn: Vec<u32>,
}

/// Gives the choices that compiled code has made before it bailed out, and then new ones.
pub struct Repeating<'a> {
    pub made: std::vec::IntoIter<u32>,
    pub choices: &'a mut dyn Choices,
}

impl Choices for Repeating<'_> {
    fn privilege(&mut self, count: u32) -> u32 {
        self.made.next().unwrap_or_else(|| self.choices.privilege(count))
    }

    fn uniform(&mut self, count: u32) -> u32 {
        self.made.next().unwrap_or_else(|| self.choices.uniform(count))
    }

    fn step_bit(&mut self, node: NodeId) -> bool {
        self.made.next().map_or_else(|| self.choices.step_bit(node), |bit| bit != 0)
    }
}

struct Chooser<'a> {
    choices: &'a mut dyn Choices,
    drawn: &'a mut Vec<u32>,
    graph: &'a Graph,
    node: NodeId,
}

impl Services for Chooser<'_> {
    fn serve(&mut self, service: u32, [argument, ..]: [i64; 3], _: &mut [i64]) -> Option<i64> {
        let choices = &mut *self.choices;
        let choice = match (service, argument) {
            (UNIFORM, span) => choices.uniform(span as u32 + 1),
            (PRIVILEGE, count) => choices.privilege(count as u32),
            (STEP_BIT, 0) => choices.step_bit(self.node).into(),
            (STEP_BIT, port) => {
                choices.step_bit(*self.graph.neighbours(self.node).get(port as usize - 1)?).into()
            }
            _ => return None,
        };
        self.drawn.push(choice);
        Some(choice.into())
    }
}

/// Makes each choice as [`faultgap_rules::AnyChoices`] does.
struct FirstChoices;

impl Services for FirstChoices {
    fn serve(&mut self, _: u32, _: [i64; 3], _: &mut [i64]) -> Option<i64> {
        Some(0)
    }
}

/// `view` is the width of one. It is a constant where this is inlined for a short view.
#[inline(always)]
fn write_records(neighbours: &[Neighbour<Slots>], mut records: &mut [i64], view: usize) {
    for known in neighbours {
        let record;
        (record, records) = records.split_at_mut(neighbour::VIEW + view);
        (record[0], record[neighbour::DIGEST]) = (known.present.into(), known.digest.into());
        copy(&known.view, &mut record[neighbour::VIEW..]);
    }
}

#[inline(always)]
fn marks(&[fits, is_output_ok, leads, tokens]: &[i64; 4]) -> Marks {
    Marks {
        wrong: fits == 0,
        wrong_output: is_output_ok == 0,
        leader: leads != 0,
        tokens: tokens as u8,
        ..Marks::default()
    }
}

impl Native {
    pub fn new(compiled: Arc<Compiled>) -> Self {
        Self { compiled, memory: Memory::default(), used: 0, drawn: Vec::new() }
    }

    /// Writes a node and its neighbours to the memory. The methods up to `on_link_up` are about that node.
    #[inline(always)]
    pub fn show(
        &mut self,
        constants: &Constants,
        node: Node,
        state: &[i64],
        Neighbours(neighbours): Neighbours<Slots>,
    ) -> Option<()> {
        let &Compiled { view, reads_id, reads_other_constants, most_degree, .. } = &*self.compiled;
        self.used = word::STATE + 2 * state.len() + neighbours.len() * (neighbour::VIEW + view);
        let words = self.memory.get_mut(..self.used).filter(|_| node.degree <= most_degree)?;
        let (header, rest) = words.split_first_chunk_mut::<{ word::STATE }>()?;
        let (states, records) = rest.split_at_mut(2 * state.len());
        (header[word::INDEX], header[word::DEGREE]) = (node.index.into(), node.degree.into());
        if reads_id {
            header[word::ID] = constants.id(node.index).into();
        }
        if let Some([left, right]) = constants.sides(node.index) {
            (header[word::LEFT], header[word::RIGHT]) = (left.into(), right.into());
        }
        copy(state, &mut states[..state.len()]);
        match view {
            1 => write_records(neighbours, records, 1),
            2 => write_records(neighbours, records, 2),
            3 => write_records(neighbours, records, 3),
            _ => write_records(neighbours, records, view),
        }
        if reads_other_constants {
            Self::write_constants(constants, node.index, records, view);
        }
        Some(())
    }

    #[inline(never)]
    fn write_constants(constants: &Constants, node: NodeId, mut records: &mut [i64], view: usize) {
        let graph = &*constants.graph;
        for link in graph.links(node) {
            let Some(record) = records.split_off_mut(..neighbour::VIEW + view) else { return };
            let (other, ports) = (graph.target(link), graph.links(graph.target(link)));
            record[neighbour::ID] = constants.id(other).into();
            record[neighbour::DEGREE] = ports.len() as i64;
            record[neighbour::MY_PORT] = (graph.reverse(link) - ports.start + 1).into();
        }
    }

    /// Gives the words of the answer.
    #[inline(always)]
    fn run_code(&mut self, code: Runnable, services: &mut dyn Services) -> Option<&[i64; 4]> {
        self.compiled.program.run(code, &mut self.memory, self.used, services).then_some(())?;
        self.memory[word::ANSWER..].first_chunk()
    }

    #[inline]
    fn run(&mut self, entry: Entry, services: &mut dyn Services) -> Option<&[i64; 4]> {
        self.run_code(self.compiled.program.runnable(entry)?, services)
    }

    /// [`Self::made`] then has the answer.
    #[inline(always)]
    pub fn rule(
        &mut self,
        layer: usize,
        graph: &Graph,
        node: NodeId,
        choices: &mut dyn Choices,
    ) -> Option<()> {
        let Self { compiled, memory, used, drawn } = self;
        let code = compiled
            .single
            .map(|[_, rule]| rule)
            .or_else(|| compiled.program.runnable(compiled.layers[layer].rule))?;
        compiled
            .program
            .run(code, memory, *used, &mut Chooser { choices, drawn, graph, node })
            .then(|| drawn.clear())
    }

    /// The move of the last call, if it made one. `width` is that of the state.
    #[inline(always)]
    pub fn made(&self, width: usize) -> Option<Move<Slots>> {
        let rule = *self.compiled.names.get(self.memory[word::ANSWER] as usize)?;
        let recipient = (self.memory[word::ANSWER + 1] as Port).checked_sub(1);
        Some(Move { rule, state: self.new_state(width), recipient })
    }

    #[inline(always)]
    fn new_state(&self, width: usize) -> Slots {
        self.memory[word::STATE + width..][..width].into()
    }

    #[inline(always)]
    pub fn is_enabled(&mut self) -> Option<bool> {
        match self.compiled.single {
            Some([_, rule]) => Some(self.run_code(rule, &mut FirstChoices)?[0] != NO_MOVE),
            None => self.is_any_layer_enabled(),
        }
    }

    /// It asks the same layers as a move does.
    #[inline(never)]
    fn is_any_layer_enabled(&mut self) -> Option<bool> {
        let mut is_enabled = false;
        for layer in 0..self.compiled.layers.len() {
            if layer > 0 && self.memory[word::ANSWER] != NO_MOVE && self.compiled.layers[layer - 1].silent {
                break;
            }
            is_enabled |= self.run(self.compiled.layers[layer].rule, &mut FirstChoices)?[0] != NO_MOVE;
        }
        Some(is_enabled)
    }

    #[inline(always)]
    pub fn judge(&mut self) -> Option<Marks> {
        match self.compiled.single {
            Some([judge, _]) => self.run_code(judge, &mut ()).map(marks),
            None => self.judge_layers(),
        }
    }

    #[inline(never)]
    fn judge_layers(&mut self) -> Option<Marks> {
        Frame::marks(self.compiled.layers.len(), |layer| {
            self.run(self.compiled.layers[layer].judge, &mut ()).map(marks)
        })
    }

    pub fn is_wrong(&mut self, layer: usize) -> Option<bool> {
        Some(self.run(self.compiled.layers[layer].legitimate, &mut ())?[0] == 0)
    }

    pub fn digest(&mut self, layer: usize) -> Option<u32> {
        Some(self.run(self.compiled.layers[layer].digest, &mut ())?[0] as u32)
    }

    /// Calls `legitimate_start` or `receive`.
    pub fn change(
        &mut self,
        function: Function,
        layer: usize,
        numbers: &[u32],
        width: usize,
    ) -> Option<Slots> {
        let entries = &self.compiled.layers[layer];
        let entry = if function == Function::Receive { entries.receive } else { entries.legitimate_start };
        self.memory[word::ARGUMENTS..]
            .iter_mut()
            .zip(numbers)
            .for_each(|(word, &number)| *word = number.into());
        self.run(entry, &mut ())?;
        Some(self.new_state(width))
    }

    pub fn on_link_up(&mut self, layer: usize, port: Port, width: usize) -> Option<Option<Move<Slots>>> {
        self.memory[word::ARGUMENTS] = (port + 1).into();
        self.run(self.compiled.layers[layer].on_link_up, &mut ())?;
        Some(self.made(width))
    }

    /// Runs a function of the whole network, with room for this many `columns`.
    #[inline(always)]
    fn run_on_all(
        &mut self,
        entry: Entry,
        constants: &Constants,
        arguments: &Arguments,
        columns: usize,
    ) -> Option<i64> {
        let network = &mut Network::new(constants, arguments, &mut self.memory);
        self.used = word::STATE + 2 * columns;
        Some(self.run(entry, network)?[0])
    }

    #[inline(always)]
    pub fn holds(&mut self, constants: &Constants, property: usize, arguments: &Arguments) -> Option<bool> {
        Some(self.run_on_all(self.compiled.properties[property], constants, arguments, 0)? != 0)
    }

    pub fn score(&mut self, constants: &Constants, layer: usize, arguments: &Arguments) -> Option<f64> {
        Some(f64::from_bits(
            self.run_on_all(self.compiled.layers[layer].score, constants, arguments, 0)? as u64
        ))
    }

    pub fn measure(
        &mut self,
        frame: &Frame,
        layer: usize,
        arguments: &Arguments,
        record: &mut Record,
    ) -> Option<()> {
        let metrics = frame.columns(layer);
        self.run_on_all(self.compiled.layers[layer].columns, &frame.constants, arguments, metrics.len())?;
        record_columns(metrics, &self.memory[word::STATE..], record)
    }
}
