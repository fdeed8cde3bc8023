use std::{fs, path::Path};

use faultgap_results::{Folder, Inputs, Manifest, Mode, Row, Writer, merge, summarize};
use tempfile::{TempDir, tempdir};

use crate::support::*;

const TABLES: [&str; 4] = ["episodes.csv", "outages.csv", "misses.csv", "trials.csv"];

fn finished(manifest: &Manifest) -> TempDir {
    let dir = tempdir().unwrap();
    run(dir.path(), manifest, Mode::default()).unwrap();
    dir
}

/// A run that stopped after `trials`, which it appended one at a time.
fn interrupted(manifest: &Manifest, trials: usize) -> TempDir {
    let dir = tempdir().unwrap();
    let mut writer = Writer::create(&dir, manifest.clone(), inputs(), Mode::default()).unwrap();
    (0..trials).for_each(|_| append(&mut writer, 1, rich_row));
    dir
}

/// Finishes the run, and gives the number of trials that it started with.
fn go_on(dir: &Path, manifest: &Manifest, mode: Mode) -> u64 {
    let mut writer = Writer::create(dir, manifest.clone(), inputs(), mode).unwrap();
    let kept = writer.done();
    append(&mut writer, usize::MAX, rich_row);
    writer.finish(render).unwrap();
    kept
}

/// The trial of the line that the byte at `place` is in. The header counts as trial 0.
fn trial_at(table: &str, place: usize) -> u64 {
    let start = table.as_bytes()[..place].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
    table[start..].split(',').next().unwrap().parse().unwrap_or(0)
}

#[test]
fn any_table_cut_or_zeroed_anywhere_resumes_from_the_last_whole_trial() {
    let manifest = rich_manifest(2);
    let whole = contents(finished(&manifest).path());
    let mut state = contents(interrupted(&manifest, 6).path());
    state.insert("faultgap-unfinished/charts/half-drawn.svg".into(), "<sv".into());
    for table in TABLES.map(|table| format!("faultgap-unfinished/{table}")) {
        let text = &state[&table];
        for place in (0..text.len()).step_by(5).filter(|place| text.as_bytes()[*place] != b'\n') {
            let mut bytes = text.as_bytes()[..place].to_vec();
            // A power cut can leave a file at its full length, with zeros for what never reached the disk.
            bytes.resize(if place % 2 == 0 { place } else { text.len() }, 0);
            let dir = tempdir().unwrap();
            restore(dir.path(), &state);
            fs::write(dir.path().join(&table), bytes).unwrap();
            assert_eq!(
                go_on(dir.path(), &manifest, Mode::default()),
                trial_at(text, place),
                "{table} at {place}"
            );
            assert_eq!(contents(dir.path()), whole, "{table} at {place}");
        }
    }
}

#[test]
fn a_cut_journal_or_other_line_endings_lose_no_more_than_they_must() {
    let manifest = rich_manifest(2);
    let (whole, state) = (contents(finished(&manifest).path()), contents(interrupted(&manifest, 5).path()));
    let (mut cut, mut windows) = (state.clone(), state);
    let journal = cut.get_mut("faultgap-unfinished/checkpoints.txt").unwrap();
    journal.truncate(journal.len() - 3);
    windows.values_mut().for_each(|text| *text = text.replace('\n', "\r\n"));
    for (files, kept) in [(cut, 4), (windows, 5)] {
        let dir = tempdir().unwrap();
        restore(dir.path(), &files);
        assert_eq!(go_on(dir.path(), &manifest, Mode::default()), kept);
        assert_eq!(contents(dir.path()), whole);
    }
}

#[test]
fn a_finished_table_that_lost_or_changed_rows_is_refused_and_then_mended() {
    let manifest = rich_manifest(16);
    let whole = contents(finished(&manifest).path());
    for table in TABLES {
        let text = &whole[table];
        let last_line = text.trim_end().rfind('\n').unwrap() + 1;
        let other_digit = format!("{}9\n", &text[..text.len() - 2]);
        for damaged in [&text[..last_line], &other_digit, &format!("{text}{}", &text[last_line..])] {
            let dir = tempdir().unwrap();
            restore(dir.path(), &whole);
            fs::write(dir.path().join(table), damaged).unwrap();
            assert_refused(summarize(&Folder::open(&dir).unwrap()), &format!("{table}` is damaged"));
            assert!(go_on(dir.path(), &manifest, RESUME) >= 42, "seven eighths of the 48 trials are sound");
            assert_eq!(contents(dir.path()), whole);
        }
    }
}

#[test]
fn a_damaged_shard_is_not_merged() {
    let shards =
        ["0/2", "1/2"].map(|shard| finished(&Manifest { shard: shard.parse().ok(), ..rich_manifest(4) }));
    fs::write(shards[1].path().join("outages.csv"), "trial,from_ms,to_ms\n").unwrap();
    assert_refused(merge(&shards, tempdir().unwrap().path(), false, render), "outages.csv` is damaged");
}

#[test]
fn an_empty_half_made_or_finished_folder_resumes_too() {
    let manifest = rich_manifest(2);
    let whole = contents(finished(&manifest).path());
    let half_made = [("faultgap-unfinished/trials.csv".to_owned(), "tri".to_owned())].into();
    for (files, kept) in [(Default::default(), 0), (half_made, 0), (whole.clone(), 6)] {
        let dir = tempdir().unwrap();
        restore(dir.path(), &files);
        assert_eq!(go_on(dir.path(), &manifest, RESUME), kept);
        assert_eq!(contents(dir.path()), whole);
    }
}

#[test]
fn only_the_same_campaign_goes_on() {
    let same = || rich_manifest(2);
    for (dir, mode) in [(interrupted(&same(), 3), Mode::default()), (finished(&same()), RESUME)] {
        let before = contents(dir.path());
        let mut graph = inputs();
        graph.files.insert("/abs/é.gml".into(), b"edited".as_slice().into());
        for (manifest, inputs, what) in [
            (Manifest { results_version: 2, ..same() }, inputs(), "results version"),
            (Manifest { seed: 9, ..same() }, inputs(), "seed"),
            (rich_manifest(1), inputs(), "number of trials"),
            (Manifest { scenario: "horizon: 1s".into(), ..same() }, inputs(), "scenario"),
            (Manifest { shard: "0/2".parse().ok(), ..same() }, inputs(), ""),
            (same(), Inputs { scenario: b"edited".as_slice().into(), ..inputs() }, "scenario file"),
            (same(), graph, "`/abs/é.gml`"),
        ] {
            let words = if what.is_empty() { "shard".into() } else { format!("different {what}") };
            assert_refused(Writer::create(&dir, manifest, inputs, mode), &words);
            assert_eq!(contents(dir.path()), before);
        }
        let commented = Inputs { scenario: b"# A note.\nname: test\n".as_slice().into(), ..inputs() };
        let later = Manifest { program_version: "9.0.0".into(), ..same() };
        assert!(Writer::create(&dir, later, commented, mode).unwrap().done() >= 3);
    }
    assert_eq!(go_on(interrupted(&same(), 3).path(), &same(), FORCE), 3);
    assert_eq!(go_on(interrupted(&same(), 3).path(), &Manifest { seed: 9, ..same() }, FORCE), 0);
}

#[test]
fn a_program_that_is_newer_than_the_rows_must_repeat_some_of_them() {
    let manifest = rich_manifest(20);
    let dir = interrupted(&manifest, 50);
    let table =
        fs::File::options().append(true).open(dir.path().join("faultgap-unfinished/trials.csv")).unwrap();
    let kept = |mode, simulate: &dyn Fn(u64) -> Row| {
        table.set_modified(std::time::UNIX_EPOCH).unwrap();
        Writer::create_checked(dir.path(), manifest.clone(), &inputs(), mode, simulate)
            .map(|writer| writer.done())
    };
    // Only the third cell has changed.
    let edited = |trial| Row { trial, ..rich_row(trial + u64::from(trial >= 40)) };
    assert_refused(kept(Mode::default(), &edited), "different build");
    assert_eq!(kept(Mode::default(), &rich_row), Ok(50));
    assert_eq!(kept(FORCE, &edited), Ok(0));
}
