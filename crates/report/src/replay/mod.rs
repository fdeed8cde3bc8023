//! One trial, drawn. `story` turns its events into steps, which the diagram and the page both show.

mod captions;
mod diagram;
mod lanes;
mod narration;
mod page;
mod snapshots;
mod steps;
mod story;
mod timeline;
mod variables;
mod waveform;

use faultgap_results::replay::Replay;
use story::Story;

/// The trace, the space-time diagram, the page and any waveform, by file name.
pub fn files(replay: &Replay) -> Vec<(&'static str, Vec<u8>)> {
    let story = Story::new(replay);
    let diagram = diagram::draw(&story);
    let waveform = waveform::draw(replay);
    let page = page::write(&story, &diagram, waveform.as_deref());
    let mut files = vec![
        ("trace.jsonl", replay.json_lines()),
        ("space-time.svg", diagram.into_bytes()),
        ("replay.html", page.into_bytes()),
    ];
    files.extend(waveform.map(|waveform| ("waveform.svg", waveform.into_bytes())));
    files
}

/// What happened, and what is left out.
pub fn terminal(replay: &Replay) -> String {
    let opening = [captions::headline(replay), captions::ending(replay)];
    let lines = opening.into_iter().chain(captions::drawn(replay)).chain(captions::omissions(replay));
    lines.map(|line| line + "\n").collect()
}
