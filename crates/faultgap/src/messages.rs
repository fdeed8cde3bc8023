//! What `--messages json` prints on standard error, one object on each line, for a program that runs this one.

use std::{
    io::{self, Write},
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use clap::ValueEnum;
use serde::Serialize;

static AS_JSON: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn set_format(format: Format) {
    AS_JSON.store(format == Format::Json, Ordering::Relaxed);
}

pub fn are_json() -> bool {
    AS_JSON.load(Ordering::Relaxed)
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Message<'a> {
    Progress { done: u64, total: u64, unit: &'a str },
    Note { text: &'a str },
    Error { message: &'a str, key: Option<&'a str>, hint: Option<&'a str> },
    Result { folder: &'a Path },
}

impl Message<'_> {
    /// Prints the message if JSON was asked for.
    pub fn send(&self) {
        if are_json()
            && let Ok(line) = serde_json::to_string(self)
        {
            // One write, so that the output of a script on another thread cannot split the line.
            let _ = io::stderr().write_all((line + "\n").as_bytes());
        }
    }
}
