//! One trial, drawn. `story` turns its events into steps, which the diagram and the page both show.

mod captions;
mod diagram;
mod lanes;
mod page;
mod snapshots;
mod story;

use faultgap_results::replay::Replay;
use story::Story;

/// The trace, the space-time diagram and the page, by file name.
pub fn files(replay: &Replay) -> Vec<(&'static str, Vec<u8>)> {
    let story = Story::new(replay);
    let diagram = diagram::draw(&story);
    let page = page::write(&story, &diagram);
    vec![
        ("trace.jsonl", replay.json_lines()),
        ("space-time.svg", diagram.into_bytes()),
        ("replay.html", page.into_bytes()),
    ]
}

/// What happened, and what is left out.
pub fn terminal(replay: &Replay) -> String {
    let lines =
        [captions::headline(replay), captions::ending(replay)].into_iter().chain(captions::omissions(replay));
    lines.map(|line| line + "\n").collect()
}
