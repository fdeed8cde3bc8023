//! From bytecode to the intermediate representation.
//!
//! The translator walks a function once from top to bottom, and writes instructions as it goes. Some things are not
//! known when they are first needed: what a variable holds after a turn of its loop, which fields a table will get,
//! what a recursive function returns. So it starts from the narrowest guess, widens that whenever it proves wrong, and
//! walks again until a whole pass has widened nothing. Only that pass's instructions are kept.

mod calls;
mod flow;
mod frozen;
mod host;
mod items;
mod layout;
mod library;
mod loops;
mod operators;
mod strings;
mod tables;
mod value;
mod visits;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use foldhash::fast::FixedState;
pub use host::{Host, Object};
use indexmap::{IndexMap, IndexSet};
pub use value::{Case, Value};

use crate::{
    Kind, Snapshot, Text,
    constant::Site,
    ir::{Builder, End, Function, Op},
    runtime::{FIXED, FUEL},
};

/// Past these, a function is left to the machine. They bound the time that compiling takes.
const MOST_PASSES: usize = 100;
const MOST_INSTRUCTIONS: usize = 40_000;
const MOST_PARTS: usize = 64;

/// An entry with more instructions than this takes long to compile, so it calls what it would inline most often.
const MANY_INSTRUCTIONS: usize = 1500;
/// That must save this many.
const WORTH_A_CALL: usize = 150;
const CALL_INSTRUCTIONS: usize = 20;

/// The path being translated goes no further: it has bailed out, or cannot be reached.
pub struct Stop;

pub type Flow<T> = Result<T, Stop>;

/// Writes the code of one entry.
pub(crate) type Writer<'a> = Box<dyn Fn(&mut Translator) -> Flow<()> + 'a>;

/// Something that is not compiled. A call that comes to it bails out.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unsupported {
    pub file: String,
    pub line: u32,
    /// What the function does there, such as "joins strings".
    pub reason: String,
}

/// The chain of calls that leads to a function, as a place in [`Inferred::paths`].
type Path = usize;

/// Somewhere that values are kept, and so must have one type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// A register at the start of the loop at this place in the code.
    Loop(Path, usize, usize),
    Field(Site, Text),
    Item(Site),
    Cell(Site),
    Argument(Path, usize),
    Result(Path, usize),
    Host(usize),
}

/// What lasts from pass to pass. It only grows.
#[derive(Default)]
struct Inferred {
    types: HashMap<Place, Value, FixedState>,
    /// Each is a caller's path, the place of the call, and the function called.
    paths: IndexSet<(Path, usize, usize), FixedState>,
    sites: IndexMap<(Path, usize, usize), layout::Layout, FixedState>,
    /// Sites that make their tables as an earlier one does.
    same_as: HashMap<Site, Site, FixedState>,
    /// The functions that are really called, and not inlined.
    separate: BTreeSet<usize>,
    /// Those that have been made separate to save code. If that leaves more to the machine, they are inlined again.
    tried: BTreeSet<usize>,
    /// Counts the changes to all of this.
    revisions: usize,
}

/// Where the walk is.
#[derive(Clone, Copy, Default)]
struct Position {
    path: Path,
    place: usize,
    /// The chunk and line in the user's own code.
    line: (usize, u32),
    /// Whether one call of the entry may come here more than once.
    repeats: bool,
    /// Whether it is working out the arguments of `error`.
    is_failing: bool,
}

/// What each pass starts afresh.
#[derive(Default)]
struct Pass {
    entry: usize,
    at: Position,
    /// The functions being inlined, outermost first.
    stack: Vec<usize>,
    /// The separate functions that have been called. Each has the number of its place here, plus 1.
    called: IndexSet<usize, FixedState>,
    /// At least the machine's steps for all the code so far, if each part ran once.
    steps: i64,
    /// While this is there, the ways out of the outermost function are left here, and not merged.
    returns: Option<Vec<flow::Edge>>,
    fixed_words: usize,
    unsupported: BTreeSet<Unsupported>,
    is_too_large: bool,
    /// For each function, the instructions of each of its inlined copies.
    copies: BTreeMap<usize, Vec<usize>>,
    same_as: Vec<(Site, Site)>,
}

pub struct Translator<'a> {
    pub snapshot: Snapshot,
    host: &'a dyn Host,
    code: Builder,
    inferred: Inferred,
    pass: Pass,
    /// The most steps of code that runs once, and as many for all other code; and the most words of fixed tables.
    most_steps: i64,
    most_fixed_words: usize,
}

impl<'a> Translator<'a> {
    pub(crate) fn new(snapshot: Snapshot, host: &'a dyn Host, most_steps: i64, most_words: usize) -> Self {
        let (code, mut inferred, pass) = (Builder::new(), Inferred::default(), Pass::default());
        // The first site is that of the roots.
        inferred.sites.entry((Path::MAX, 0, 0)).or_default();
        Self {
            snapshot,
            host,
            code,
            inferred,
            pass,
            most_steps,
            most_fixed_words: most_words.min(FIXED.len()),
        }
    }

    /// The functions of each entry, and what they leave to the machine.
    pub(crate) fn translate(&mut self, entries: &[Writer]) -> (Vec<Vec<Function>>, Vec<Unsupported>) {
        let mut results = vec![(Vec::new(), BTreeSet::new(), false); entries.len()];
        // Entries may share tables, so one may widen a type that an earlier one has used.
        loop {
            let revisions = self.inferred.revisions;
            for (number, (entry, result)) in entries.iter().zip(&mut results).enumerate() {
                if let (_, _, false) = result {
                    *result = (
                        self.entry(number, entry),
                        std::mem::take(&mut self.pass.unsupported),
                        self.pass.is_too_large,
                    );
                }
            }
            if self.inferred.revisions == revisions {
                let unsupported: BTreeSet<Unsupported> =
                    results.iter().flat_map(|result| result.1.clone()).collect();
                return (
                    results.into_iter().map(|result| result.0).collect(),
                    unsupported.into_iter().collect(),
                );
            }
        }
    }

    /// What was inferred of sites that are now one no longer holds.
    fn unite_sites(&mut self) {
        if !self.pass.same_as.is_empty() {
            self.inferred.same_as.extend(self.pass.same_as.drain(..));
            self.inferred.types.clear();
            self.inferred.sites.values_mut().for_each(|layout| *layout = layout::Layout::default());
            self.inferred.revisions += 1;
        }
    }

    fn entry(&mut self, number: usize, entry: &Writer) -> Vec<Function> {
        // The function that was last made separate to save code, and how many places were unsupported before that.
        let mut trial: Option<(usize, usize)> = None;
        for _ in 0..MOST_PASSES {
            let revisions = self.inferred.revisions;
            self.pass = Pass { entry: number, ..Pass::default() };
            self.pass.at.path = self.first_path(usize::MAX);
            let mut functions = vec![self.function(|this| {
                this.code.store(FUEL.into(), this.most_steps.into(), Op::Load);
                entry(this)
            })];
            let is_affordable = self.pass.steps < self.most_steps;
            while let Some(&prototype) = self.pass.called.get_index(functions.len() - 1) {
                functions.push(self.function(|this| this.separate_body(prototype)));
            }
            self.unite_sites();
            if self.inferred.revisions != revisions && !self.pass.is_too_large {
                continue;
            }
            let size: usize = functions.iter().map(|function| function.instructions.len()).sum();
            if let Some((prototype, _)) =
                trial.take().filter(|&(_, unsupported)| self.pass.unsupported.len() > unsupported)
            {
                self.inferred.separate.remove(&prototype);
            } else if let Some(prototype) = self.most_repeated().filter(|_| size > MANY_INSTRUCTIONS) {
                trial = Some((prototype, self.pass.unsupported.len()));
                self.inferred.separate.insert(prototype);
                self.inferred.tried.insert(prototype);
            } else if self.pass.is_too_large {
                break;
            } else {
                functions.iter_mut().enumerate().for_each(|(place, function)| function.simplify(place == 0));
                return if is_affordable { functions } else { Vec::new() };
            }
            self.inferred.revisions += 1;
        }
        self.give_up();
        Vec::new()
    }

    fn most_repeated(&self) -> Option<usize> {
        let untried =
            self.pass.copies.iter().filter(|(prototype, _)| !self.inferred.tried.contains(prototype));
        let savings = untried.map(|(&prototype, copies)| {
            // A call takes instructions too.
            let saved = copies.iter().map(|size| size.saturating_sub(CALL_INSTRUCTIONS)).sum::<usize>();
            (saved.saturating_sub(copies.iter().copied().max().unwrap_or(0)), prototype)
        });
        savings.max().filter(|&(saved, _)| saved >= WORTH_A_CALL).map(|(_, prototype)| prototype)
    }

    fn function(&mut self, body: impl FnOnce(&mut Self) -> Flow<()>) -> Function {
        if body(self).is_ok() {
            self.code.end(self.code.block, End::Return);
        }
        std::mem::replace(&mut self.code, Builder::new()).function
    }

    /// The path of the entry itself, or of one of its separate functions.
    fn first_path(&mut self, prototype: usize) -> Path {
        self.inferred.paths.insert_full((Path::MAX, self.pass.entry, prototype)).0
    }

    /// Makes this pass one that is not kept.
    fn note_revision(&mut self) {
        self.inferred.revisions += 1;
        self.code.trusts_memory = false;
    }

    /// The type of `place`, made wide enough for `value`.
    fn admit(&mut self, place: Place, value: &Value) -> Flow<Value> {
        let known = self.inferred.types.get(&place);
        let wider = known.unwrap_or(value).join(value).erased();
        if known != Some(&wider) {
            if wider.parts() > MOST_PARTS {
                return Err(self.give_up());
            }
            self.inferred.types.insert(place, wider.clone());
            self.note_revision();
        }
        Ok(wider)
    }

    /// A place in which nothing is ever put is never read.
    fn type_of(&self, place: Place) -> Flow<Value> {
        self.inferred.types.get(&place).cloned().ok_or(Stop)
    }

    /// Ends the path, with a note for the script's author. `reason` says what the function does here.
    pub fn unsupported(&mut self, reason: impl Into<String>) -> Stop {
        let Position { line: (chunk, line), is_failing, .. } = self.pass.at;
        if let Some(Some(file)) = self.snapshot.files.get(chunk).filter(|_| !is_failing) {
            self.pass.unsupported.insert(Unsupported { file: file.clone(), line, reason: reason.into() });
        }
        Stop
    }

    fn give_up(&mut self) -> Stop {
        if !std::mem::replace(&mut self.pass.is_too_large, true) {
            self.pass.unsupported.clear();
            self.pass.at.is_failing = false;
            self.unsupported("is too large or too intricate");
        }
        Stop
    }

    fn check_size(&mut self) -> Flow<()> {
        let is_too_large =
            self.pass.is_too_large || self.code.function.instructions.len() > MOST_INSTRUCTIONS;
        if is_too_large { Err(self.give_up()) } else { Ok(()) }
    }
}
