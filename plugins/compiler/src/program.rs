//! A script's compiled functions.

use std::{collections::HashMap, ops::Range, sync::OnceLock};

use crate::{
    Flow, Host, Memory, Services, Snapshot, Translator,
    ir::{Function, Instruction, Op},
    native::Code,
    runtime::{DEPTH, END, HOST, MARK, Runtime, TOP, WORDS, Words, shape::Shape},
    translate::{Unsupported, Writer},
};

/// What the machine would allow one call. Compiled code bails out well short of either.
#[derive(Clone, Copy)]
pub struct Limits {
    pub steps: u64,
    pub bytes: u64,
}

/// The ways into a script. Each reads the host's words, calls the script's functions, and writes what they return.
#[derive(Default)]
pub struct Entries<'a>(Vec<Writer<'a>>);

/// One of the [`Entries`].
#[derive(Clone, Copy)]
pub struct Entry(usize);

/// An entry's machine code.
#[derive(Clone, Copy)]
pub struct Runnable {
    code: Code,
    /// Whether it makes tables or calls functions, for which the memory must be set up.
    needs_heap: bool,
}

impl<'a> Entries<'a> {
    /// `write` is called once for each pass of the translator.
    pub fn add(&mut self, write: impl Fn(&mut Translator) -> Flow<()> + 'a) -> Entry {
        self.0.push(Box::new(write));
        Entry(self.0.len() - 1)
    }
}

pub struct Program {
    pub snapshot: Snapshot,
    pub unsupported: Vec<Unsupported>,
    /// Whether a machine that is given the [contents](crate::Heap::contents) of the lasting tables will loop over them,
    /// and take their lengths, just as if it had made them.
    pub hands_over_exactly: bool,
    /// The machine code of each is made when it is first run.
    entries: Vec<(Vec<Function>, OnceLock<Option<Runnable>>)>,
    pub(crate) heap_words: usize,
    pub(crate) shapes: HashMap<u32, Shape>,
    depth: i64,
}

/// The machine may take this many times the bytes for the same tables.
const BYTES_MARGIN: u64 = 16;
/// With the calls inlined in each, this stays below the machine's 20,000.
const DEEPEST: usize = 1000;
/// What a call is taken to cost the machine's stack, in words.
const FRAME: usize = 1024;

impl Program {
    pub fn compile(snapshot: Snapshot, host: &dyn Host, entries: Entries, limits: Limits) -> Self {
        // Half of the steps are for code that runs once, and half for loops and recursion.
        let fuel = (limits.steps / 2) as i64;
        let heap_words = (limits.bytes / BYTES_MARGIN / 8).min(WORDS as u64) as usize;
        let mut translator = Translator::new(snapshot, host, fuel, heap_words);
        let (entries, unsupported) = translator.translate(&entries.0);
        let entries = entries.into_iter().map(|functions| (functions, OnceLock::new())).collect();
        let ((shapes, hands_over_exactly), depth) =
            (translator.shapes(), DEEPEST.min(heap_words / FRAME) as i64);
        Self {
            snapshot: translator.snapshot,
            unsupported,
            hands_over_exactly,
            entries,
            heap_words,
            shapes,
            depth,
        }
    }

    /// Whether this system can run compiled code at all.
    pub fn is_supported() -> bool {
        Code::is_supported()
    }

    /// Whether any entry has this word of the host's as an [input](Translator::input), at a constant address.
    pub fn reads(&self, word: usize) -> bool {
        let functions = self.entries.iter().flat_map(|(functions, _)| functions);
        let mut instructions = functions.flat_map(Function::live_instructions);
        instructions.any(|read| read.op == Op::Input && read.operands[0] == (HOST + word).into())
    }

    /// `None` if all of the entry is left to the machine.
    #[inline(always)]
    pub fn runnable(&self, Entry(entry): Entry) -> Option<Runnable> {
        let (functions, runnable) = &self.entries[entry];
        *runnable.get_or_init(|| {
            let allocates = |load: Instruction| load.op == Op::Load && load.operands[0] == TOP.into();
            let entry = functions.first()?;
            let needs_heap = entry.follows_addresses() || entry.live_instructions().any(allocates);
            Some(Runnable { code: Code::of(functions)?, needs_heap })
        })
    }

    /// Runs an entry on the first `used` of the host's words. False if it bailed out.
    #[inline(always)]
    pub fn run(&self, entry: Runnable, memory: &mut Memory, used: usize, host: &mut dyn Services) -> bool {
        let words = memory.words();
        if entry.needs_heap {
            self.set_up(words, HOST + used..WORDS.min(HOST + used + self.heap_words));
        }
        self.enter(entry, words, host)
    }

    /// `heap` is free, and nothing outlives the call.
    #[inline(always)]
    pub(crate) fn set_up(&self, words: &mut Words, heap: Range<usize>) {
        (words[DEPTH], words[MARK], words[TOP], words[END]) =
            (self.depth, 0, heap.start as i64, heap.end as i64);
    }

    #[inline(always)]
    pub(crate) fn enter(&self, entry: Runnable, words: &mut Words, host: &mut dyn Services) -> bool {
        entry.code.run(words, Runtime { snapshot: &self.snapshot, host })
    }
}
