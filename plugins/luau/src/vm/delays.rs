//! Takes out of a script the draws, and the reads of the time, that can reach nothing but the delay of a timer.
//!
//! A check leaves delays out, so any one value can stand for these. It refuses the fractions and times that remain.
//! A value is followed through arithmetic, `math`, `local NAME = ...` and the `return` of a `local function`. Where the
//! text is anything else, the call stays as it is.

use std::{collections::BTreeSet, ops::Range};

use super::scan;

/// It stays a draw, so that a counterexample's `draws` line up with those of the script as it was written.
const LARGEST_DRAW: &str = "(function(a, b) return math.random(b or a, b or a) end)";

/// The tokens of a file, without spaces and comments.
struct Tokens<'a> {
    source: &'a str,
    words: Vec<&'a str>,
    starts: Vec<usize>,
}

/// Something whose value goes into that of an expression, and nowhere else.
enum Operand {
    /// A variable or a call of one, at this token.
    Name(usize),
    /// A draw or the time, and what can stand for these tokens.
    Unknown(Range<usize>, &'static str),
}

/// An expression that is a delay, or else all that the local variable or function `name` gives.
struct Flow<'a> {
    name: Option<&'a str>,
    operands: Vec<Operand>,
}

/// The files of one script, on the same lines.
pub fn without_delays(sources: &[&str]) -> Vec<String> {
    let files = Vec::from_iter(sources.iter().map(|source| Tokens::of(source)));
    let is_plain = !files.iter().any(Tokens::redefines);
    files.iter().map(|file| if is_plain { file.rewritten() } else { file.source.to_owned() }).collect()
}

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphanumeric() || first == '_')
}

impl<'a> Tokens<'a> {
    fn of(source: &'a str) -> Self {
        let (mut tokens, mut start) = (Self { source, words: Vec::new(), starts: Vec::new() }, 0);
        scan(source, |token, _| {
            if !token.trim().is_empty() && !token.starts_with("--") {
                tokens.words.push(token);
                tokens.starts.push(start);
            }
            start += token.len();
        });
        tokens
    }

    fn word(&self, at: usize) -> &'a str {
        self.words.get(at).copied().unwrap_or_default()
    }

    /// Whether the script may give its own meaning to `set_timer`, `now`, `math` or an operator.
    fn redefines(&self) -> bool {
        (0..self.words.len()).any(|at| match (&self.words[..at], self.words[at].trim_matches(['"', '\''])) {
            ([.., "local"], "set_timer" | "now") => false,
            ([.., "function", _, ":" | "."], "set_timer" | "now") => true,
            (_, "set_timer" | "now") => self.word(at + 1) == "]" || self.is_assigned(at),
            (_, "math") => self.word(at + 1) != ".",
            (_, word) => {
                matches!(word, "__add" | "__sub" | "__mul" | "__div" | "__idiv" | "__mod" | "__pow" | "__unm")
            }
        })
    }

    fn is_assigned(&self, at: usize) -> bool {
        self.word(at + 1) == "=" && self.word(at + 2) != "="
    }

    /// Whether the name at this token may be a variable that is read.
    fn is_read(&self, at: usize) -> bool {
        match self.words[..at] {
            [.., ".", "."] => true,
            [.., "." | ":" | "local"] | [.., "local", "function"] => false,
            _ => !self.is_assigned(at),
        }
    }

    /// The first of `ends` from `at` on that is not within further brackets.
    fn find(&self, at: usize, ends: &[&str]) -> Option<usize> {
        let mut depth = 0;
        (at..self.words.len()).find(|&at| {
            let is_end = depth == 0 && ends.contains(&self.words[at]);
            depth += i32::from(matches!(self.words[at], "(" | "[" | "{"));
            depth -= i32::from(matches!(self.words[at], ")" | "]" | "}"));
            is_end
        })
    }

    /// The operands and the end of the expression at `at`, if it is all arithmetic.
    fn arithmetic(&self, mut at: usize) -> Option<(Vec<Operand>, usize)> {
        let (mut operands, is_operator) =
            (Vec::new(), |at| matches!(self.word(at), "+" | "-" | "*" | "/" | "%" | "^"));
        loop {
            while is_operator(at) || self.word(at) == "#" {
                at += 1;
            }
            let end = self.end_of_term(at)?;
            operands.extend(self.operands_of_term(at..end).into_iter().flatten());
            at = end;
            if !is_operator(at) {
                let next = self.word(at);
                let has_ended = matches!(next, "" | ")" | "," | ";") || is_word(next);
                return (has_ended && !matches!(next, "and" | "or")).then_some((operands, at));
            }
        }
    }

    /// A term is a word or a bracket, with any fields, indices and calls after it.
    fn end_of_term(&self, start: usize) -> Option<usize> {
        let mut at = match self.word(start) {
            "(" => start,
            "if" | "not" | "function" => return None,
            word => is_word(word).then_some(start + 1)?,
        };
        loop {
            at = match self.word(at) {
                "(" | "[" => self.find(at + 1, &[")", "]"])? + 1,
                "." | ":" if is_word(self.word(at + 1)) => at + 2,
                _ => return Some(at),
            };
        }
    }

    fn operands_of_term(&self, Range { start, end }: Range<usize>) -> Option<Vec<Operand>> {
        let closes = |open: usize| self.find(open + 1, &[")"]) == Some(end - 1);
        let arguments = |mut at: usize| {
            let mut all = Vec::new();
            while at + 1 < end {
                let (operands, next) = self.arithmetic(at + 1)?;
                matches!(self.word(next), "," | ")").then(|| all.extend(operands))?;
                at = next;
            }
            Some(all)
        };
        Some(vec![match self.words[start..end] {
            ["math", ".", "random", "(", ")"] => Operand::Unknown(start..end, "(0.5)"),
            [_, ":", "now", "(", ")"] => Operand::Unknown(start..end, "(0)"),
            ["math", ".", "random", "(", ..] if closes(start + 3) => {
                Operand::Unknown(start..start + 3, LARGEST_DRAW)
            }
            ["math", ".", _, "(", ..] if closes(start + 3) => return arguments(start + 3),
            ["(", ..] => return arguments(start).filter(|_| closes(start)),
            [_] => Operand::Name(start),
            [_, "(", ..] if closes(start + 1) => Operand::Name(start),
            _ => return None,
        }])
    }

    /// The flow that this token begins, if any.
    fn flow(&self, at: usize) -> Option<Flow<'a>> {
        let (name, start) = match self.words[at..] {
            [":", "set_timer", "(", ..] => {
                (None, self.find(at + 3, &[",", ")"]).filter(|&at| self.word(at) == ",")? + 1)
            }
            ["local", name, "=", ..] => (Some(name), at + 3),
            ["local", name, ":", "number", "=", ..] => (Some(name), at + 5),
            ["return", ..] => {
                // With no `end` in between, the last function to begin is the one that returns.
                let head = self.words[..at].iter().rposition(|&word| matches!(word, "function" | "end"))?;
                let ["local", "function", name, ..] = self.words[head.checked_sub(1)?..] else { return None };
                (Some(name), at + 1)
            }
            _ => return None,
        };
        let (operands, _) = self.arithmetic(start)?;
        Some(Flow { name, operands })
    }

    fn rewritten(&self) -> String {
        let mut flows = Vec::from_iter((0..self.words.len()).filter_map(|at| self.flow(at)));
        // Drops the names that are read outside the flows, until there is none.
        loop {
            let followed = flows.iter().flat_map(|flow| &flow.operands);
            let followed = BTreeSet::from_iter(followed.filter_map(|operand| match operand {
                Operand::Name(at) => Some(*at),
                Operand::Unknown(..) => None,
            }));
            let reads = (0..self.words.len()).filter(|at| !followed.contains(at) && self.is_read(*at));
            let (read, count) = (BTreeSet::from_iter(reads.map(|at| self.words[at])), flows.len());
            flows.retain(|flow| flow.name.is_none_or(|name| !read.contains(name)));
            if flows.len() == count {
                break;
            }
        }
        let mut edits = Vec::new();
        for operand in flows.into_iter().flat_map(|flow| flow.operands) {
            if let Operand::Unknown(tokens, text) = operand {
                edits.extend(tokens.clone().map(|at| (at, if at == tokens.start { text } else { "" })));
            }
        }
        edits.sort_unstable();
        edits.dedup();
        let mut source = self.source.to_owned();
        for (at, text) in edits.into_iter().rev() {
            source.replace_range(self.starts[at]..self.starts[at] + self.words[at].len(), text);
        }
        source
    }
}
