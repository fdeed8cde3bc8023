//! How text is set, and the room that it takes. Widths are Helvetica's, so that no font has to be read.

use unicode_width::UnicodeWidthChar;

use super::{Colour, INK, SOFT};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

#[derive(Clone, Copy)]
pub struct TextStyle {
    pub size: f64,
    pub colour: Colour,
    pub bold: bool,
    pub align: Align,
    pub upright: bool,
}

impl TextStyle {
    pub const LABEL: Self = Self { size: 13.0, colour: INK, bold: false, align: Align::Left, upright: false };
    pub const NOTE: Self = Self { size: 12.5, colour: SOFT, ..Self::LABEL };
    pub const PANEL: Self = Self { bold: true, ..Self::LABEL };
    pub const TITLE: Self = Self { size: 17.0, ..Self::PANEL };

    pub fn centred(self) -> Self {
        Self { align: Align::Centre, ..self }
    }

    pub fn right(self) -> Self {
        Self { align: Align::Right, ..self }
    }

    /// A little more than the text will take.
    pub fn width(self, text: &str) -> f64 {
        let ems = |c: char| match c {
            'i' | 'j' | 'l' | '\'' | '|' => 0.24,
            ' ' | '.' | ',' | ':' | ';' | '!' | '/' | 'f' | 't' | 'I' | '[' | ']' => 0.29,
            'r' | '(' | ')' | '-' | '{' | '}' | '"' => 0.35,
            'm' | 'M' | '%' => 0.89,
            'W' | '@' | '…' => 1.02,
            'A'..='Z' | 'w' | '&' => 0.76,
            _ if c.is_ascii() => 0.57,
            _ => [0.0, 0.8, 1.3][c.width().unwrap_or(1).min(2)],
        };
        text.chars().map(ems).sum::<f64>() * self.size * if self.bold { 1.12 } else { 1.0 }
    }

    pub fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> f64 {
        texts.into_iter().map(|text| self.width(text)).fold(0.0, f64::max)
    }

    /// `text`, with its middle left out if it is wider than `room`. Labels tend to differ at their ends.
    pub fn fit(self, text: &str, room: f64) -> String {
        let letters: Vec<char> = text.chars().collect();
        let keeping = |kept: usize| -> String {
            letters[..kept.div_ceil(2)]
                .iter()
                .chain(&['…'])
                .chain(&letters[letters.len() - kept / 2..])
                .collect()
        };
        match self.width(text) <= room {
            true => text.to_owned(),
            false => (0..letters.len())
                .map(keeping)
                .take_while(|cut| self.width(cut) <= room)
                .last()
                .unwrap_or_default(),
        }
    }

    pub fn wrap(self, text: &str, room: f64) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            match lines.last_mut() {
                Some(line) if self.width(line) + self.width(" ") + self.width(word) <= room => {
                    line.extend([" ", word])
                }
                _ => lines.push(self.fit(word, room)),
            }
        }
        lines
    }

    /// Wrapped into at most `most` lines, of which the last is cut to fit.
    pub fn lines(self, text: &str, room: f64, most: usize) -> Vec<String> {
        let mut lines = self.wrap(text, room);
        if lines.len() > most {
            let rest = lines.split_off(most - 1).join(" ");
            lines.push(self.fit(&rest, room));
        }
        lines
    }
}
