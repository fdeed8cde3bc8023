//! What a script's author should know, though it is no error.

use std::{
    collections::BTreeSet,
    sync::{Mutex, OnceLock},
};

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();
static TOLD: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Has `listener` told of each note once. A note names a line that runs more slowly than it could, or a missing handler.
pub fn on_note(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

pub fn tell(note: String) {
    if let Some(listener) = LISTENER.get()
        && TOLD.lock().is_ok_and(|mut told| told.insert(note.clone()))
    {
        listener(&note);
    }
}
