//! Arithmetic on named numbers, such as `3 * nodes + diameter`.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Problem, parse_number, units::parse};

/// This also bounds how deeply the parser recurses.
const LONGEST: usize = 400;

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const UNARY: [(&str, Unary); 8] = [
    ("sqrt", f64::sqrt),
    ("ln", f64::ln),
    ("log2", f64::log2),
    ("log10", f64::log10),
    ("exp", f64::exp),
    ("floor", f64::floor),
    ("ceil", f64::ceil),
    ("abs", f64::abs),
];
const BINARY: [(&str, Binary); 2] = [("min", f64::min), ("max", f64::max)];

/// Numbers, names, `+ - * / ^`, brackets and a few functions. Whoever evaluates it says what the names mean.
///
/// ```
/// let formula: faultgap_settings::Formula = "n * (n - 1) / 2".parse().unwrap();
/// assert_eq!(formula.value(|_| Some(5.0)), Some(10.0));
/// ```
#[derive(Clone, Debug)]
pub struct Formula {
    text: String,
    /// In postfix order.
    terms: Vec<Term>,
}

#[derive(Clone, Debug)]
enum Term {
    Number(f64),
    Name(String),
    Unary(Unary),
    Binary(Binary),
}

impl Formula {
    /// The names that it reads, with repeats.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter_map(|term| if let Term::Name(name) = term { Some(&name[..]) } else { None })
    }

    /// Nothing if a name has no value, or if some part is not finite, as after a division by zero.
    pub fn value(&self, value_of: impl Fn(&str) -> Option<f64>) -> Option<f64> {
        let mut stack = Vec::new();
        for term in &self.terms {
            let value = match term {
                Term::Number(number) => *number,
                Term::Name(name) => value_of(name)?,
                Term::Unary(function) => function(stack.pop()?),
                Term::Binary(function) => {
                    let right = stack.pop()?;
                    function(stack.pop()?, right)
                }
            };
            stack.push(value.is_finite().then_some(value)?);
        }
        stack.pop()
    }
}

struct Parser<'a> {
    rest: &'a str,
    terms: Vec<Term>,
}

impl Parser<'_> {
    fn take(&mut self, sign: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(sign).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, sign: char) -> Result<(), Problem> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn expected(&self, what: &str) -> Problem {
        Problem::new(match self.rest {
            "" => format!("expected {what} at the end of the formula"),
            rest => format!("expected {what} before `{}`", rest.escape_debug()),
        })
    }

    fn sum(&mut self) -> Result<(), Problem> {
        self.chain([('+', |a, b| a + b), ('-', |a, b| a - b)], Self::product)
    }

    fn product(&mut self) -> Result<(), Problem> {
        self.chain([('*', |a, b| a * b), ('/', |a, b| a / b)], Self::power)
    }

    fn chain(
        &mut self,
        operators: [(char, Binary); 2],
        operand: fn(&mut Self) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        operand(self)?;
        while let Some((_, operator)) = operators.into_iter().find(|(sign, _)| self.take(*sign)) {
            operand(self)?;
            self.terms.push(Term::Binary(operator));
        }
        Ok(())
    }

    /// As on paper, `-a^b` is `-(a^b)`, and `a^b^c` is `a^(b^c)`.
    fn power(&mut self) -> Result<(), Problem> {
        if self.take('-') {
            return self.power().map(|()| self.terms.push(Term::Unary(|a| -a)));
        }
        self.atom()?;
        if self.take('^') {
            self.power()?;
            self.terms.push(Term::Binary(f64::powf));
        }
        Ok(())
    }

    fn atom(&mut self) -> Result<(), Problem> {
        if self.take('(') {
            return self.sum().and_then(|()| self.expect(')'));
        }
        let mut numbers = (1..=self.rest.len()).rev().filter_map(|end| self.rest.split_at_checked(end));
        if self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            && let Some((number, rest)) = numbers.find_map(|(text, rest)| Some((parse_number(text)?, rest)))
        {
            self.rest = rest;
            self.terms.push(Term::Number(number));
            return Ok(());
        }
        let rest = self.rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '.');
        let name = &self.rest[..self.rest.len() - rest.len()];
        if name.is_empty() {
            return Err(self.expected("a number, a name or `(`"));
        }
        self.rest = rest;
        let term = if self.take('(') { self.call(name)? } else { Term::Name(name.into()) };
        self.terms.push(term);
        Ok(())
    }

    /// Reads a function's arguments and the bracket after them.
    fn call(&mut self, name: &str) -> Result<Term, Problem> {
        let term = if let Some((_, function)) = UNARY.iter().find(|(known, _)| *known == name) {
            Term::Unary(*function)
        } else if let Some((_, function)) = BINARY.iter().find(|(known, _)| *known == name) {
            self.sum()?;
            self.expect(',')?;
            Term::Binary(*function)
        } else {
            let known = [&UNARY.map(|(name, _)| name)[..], &BINARY.map(|(name, _)| name)].concat().join(", ");
            return Err(Problem::new(format!(
                "`{name}` is none of the functions {known}, and a product needs `*`"
            )));
        };
        self.sum()?;
        self.expect(')').map(|()| term)
    }
}

impl FromStr for Formula {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        if text.len() > LONGEST {
            return Err(Problem::new(format!("a formula has at most {LONGEST} characters")));
        }
        let mut parser = Parser { rest: text, terms: Vec::new() };
        parser.sum()?;
        match parser.rest {
            "" => Ok(Self { text: text.trim().into(), terms: parser.terms }),
            _ => Err(parser.expected("one of `+ - * / ^`")),
        }
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Serialize for Formula {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Formula {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse(deserializer)
    }
}

impl JsonSchema for Formula {
    fn schema_name() -> Cow<'static, str> {
        "Formula".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Arithmetic such as `3 * nodes + diameter`.",
            "type": ["string", "number"],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Option<f64> {
        text.parse::<Formula>()
            .unwrap()
            .value(|name| (name == "topology.nodes" || name == "n").then_some(8.0))
    }

    #[test]
    fn it_is_read_as_on_paper() {
        for (text, wanted) in [
            ("1 + 2 * 3", 7.0),
            ("n - 2 - 1", 5.0),
            ("n / 4 / 2", 1.0),
            ("-2^2", -4.0),
            ("2^3^2", 512.0),
            ("2^-1", 0.5),
            (" 1e-3*1_000-.5 ", 0.5),
            ("max(3*n - 5, 2*topology.nodes)", 19.0),
            ("n * ceil(log2(n + 1))", 32.0),
        ] {
            assert_eq!(value(text), Some(wanted), "{text}");
        }
        for text in ["m", "1 / 0", "min(sqrt(-1), 1)"] {
            assert_eq!(value(text), None, "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, wanted) in [
            ("", "at the end"),
            ("3n", "one of `+ - * / ^` before `n`"),
            ("n(n - 1)", "a product needs `*`"),
            ("log(n)", "ln, log2, log10"),
            ("max(n)", "expected `,`"),
            ("(n", "expected `)`"),
            ("n ** 2", "before `* 2`"),
            ("2 × é", "before `× é`"),
            (&"(".repeat(100_000), "at most 400"),
        ] {
            let problem = text.parse::<Formula>().unwrap_err().to_string();
            assert!(problem.contains(wanted), "{problem}");
        }
    }
}
