//! The words and signs of DOT.

use std::borrow::Cow;

use faultgap_settings::Problem;

use crate::file::error::{At, Parsed, refuse};

#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// An id without quotes, which may be a keyword.
    Word(&'a str),
    Quoted(Cow<'a, str>),
    Edge {
        directed: bool,
    },
    Sign(char),
    End,
}

pub(super) struct Tokens<'a> {
    text: &'a str,
    pub current: Token<'a>,
    /// Where `current` starts and ends.
    pub at: usize,
    end: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Parsed<Self> {
        let mut tokens = Self { text, current: Token::End, at: 0, end: 0 };
        tokens.take()?;
        Ok(tokens)
    }

    /// Gives the current token and moves on.
    pub fn take(&mut self) -> Parsed<Token<'a>> {
        self.skip_blanks()?;
        self.at = self.end;
        let next = match self.rest().as_bytes() {
            [] => Token::End,
            [b'-', second @ (b'-' | b'>'), ..] => {
                self.end += 2;
                Token::Edge { directed: *second == b'>' }
            }
            [b'"', ..] => Token::Quoted(self.quoted()?),
            [b'<', ..] => Token::Quoted(self.html()?.into()),
            [b'-', b'0'..=b'9' | b'.', ..] => Token::Word(self.word()?),
            [first, ..] if is_word(*first) => Token::Word(self.word()?),
            [sign, ..] => {
                self.end += 1;
                Token::Sign(char::from(*sign))
            }
        };
        Ok(std::mem::replace(&mut self.current, next))
    }

    /// The current token as the file spells it.
    pub fn spelling(&self) -> &'a str {
        &self.text[self.at..self.end]
    }

    fn rest(&self) -> &'a str {
        &self.text[self.end..]
    }

    fn skip_blanks(&mut self) -> Parsed<()> {
        loop {
            let rest = self.rest();
            self.end += match rest.as_bytes() {
                [..=b' ', ..] => 1,
                [b'#', ..] | [b'/', b'/', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
                [b'/', b'*', ..] => match rest[2..].find("*/") {
                    Some(length) => length + 4,
                    None => return refuse(self.end, "this comment is never closed"),
                },
                // A no-break space, as in text that was pasted from a page.
                [0xc2, 0xa0, ..] => 2,
                _ => return Ok(()),
            };
        }
    }

    fn word(&mut self) -> Parsed<&'a str> {
        let rest = self.rest();
        let mut length = 1 + rest.bytes().skip(1).take_while(|&byte| is_word(byte)).count();
        if !rest[..length].is_ascii() {
            length = rest[..length].find('\u{a0}').unwrap_or(length);
        }
        self.end += length;
        match self.rest().as_bytes() {
            // Graphviz would read `r-1` as the two nodes `r` and `-1`.
            [b'-', next, ..] if is_word(*next) => {
                Err(Problem::new("a hyphen splits this name in two").hint("put it in double quotes"))
                    .at(self.at)
            }
            _ => Ok(&rest[..length]),
        }
    }

    /// One or more strings joined by `+`.
    fn quoted(&mut self) -> Parsed<Cow<'a, str>> {
        let mut joined = self.string()?;
        loop {
            let end = self.end;
            self.skip_blanks()?;
            if !self.rest().starts_with('+') {
                self.end = end;
                return Ok(joined);
            }
            self.end += 1;
            self.skip_blanks()?;
            if !self.rest().starts_with('"') {
                return refuse(self.end, "expected a quoted string after `+`");
            }
            joined.to_mut().push_str(&self.string()?);
        }
    }

    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let inside = &self.rest()[1..];
        let (mut escaped, mut any_escape) = (false, false);
        let closes = |byte| {
            let closes = byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            any_escape |= escaped;
            closes
        };
        let Some(length) = inside.bytes().position(closes) else {
            return refuse(self.end, "this quotation is never closed");
        };
        self.end += length + 2;
        let string = &inside[..length];
        Ok(match any_escape {
            true => string.replace("\\\"", "\"").replace("\\\r\n", "").replace("\\\n", "").into(),
            false => string.into(),
        })
    }

    fn html(&mut self) -> Parsed<&'a str> {
        let (rest, mut depth) = (self.rest(), 0);
        let closes = |byte| {
            depth += i64::from(byte == b'<') - i64::from(byte == b'>');
            depth == 0
        };
        let Some(last) = rest.bytes().position(closes) else {
            return refuse(self.end, "this `<` is never closed");
        };
        self.end += last + 1;
        Ok(&rest[1..last])
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'%' | 0x80..)
}
