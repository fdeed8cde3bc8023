use std::{fs, io, path::Path};

use faultgap_results::{Error, Folder, Inputs, Manifest, Mode, Row, Writer, summarize};
use tempfile::tempdir;

use crate::support::*;

#[test]
fn rows_and_inputs_come_back_as_they_went_in() {
    let dir = tempdir().unwrap();
    run(dir.path(), &rich_manifest(40), Mode::default()).unwrap();
    let folder = Folder::open(&dir).unwrap();
    assert_eq!((folder.manifest(), folder.inputs().unwrap()), (&rich_manifest(40), inputs()));
    for trial in 0..120 {
        assert_eq!(format!("{:?}", folder.row(trial).unwrap()), format!("{:?}", rich_row(trial)));
        assert!(folder.holds(&rich_row(trial)).unwrap());
    }
    assert!(!folder.holds(&Row { outages: Vec::new(), ..rich_row(3) }).unwrap());
    assert_refused(folder.row(120), "no trial 120");
}

#[test]
fn no_text_cell_starts_a_formula() {
    let dir = tempdir().unwrap();
    run(dir.path(), &rich_manifest(1), Mode::default()).unwrap();
    let files = contents(dir.path());
    assert_eq!(
        files["trials.csv"],
        "trial,replicate,protocol,moves,settled,outcome,stabilization_time_ms,faults_missed\n\
         0,0,\"a, \"\"b\"\" c\",0,1,settled,0,0\n1,0,'=1+1,1,1,settled,0.0004,0\n2,0,''é,2,1,settled,0.0008,0\n"
    );
    assert_eq!(files["misses.csv"].lines().nth(1), Some("1,\"'=a, \"\"b\"\"\",hit_nothing,1,2"));
    assert_eq!(files["episodes.csv"].lines().nth(1), Some("1,0,'=1+1,0,'@hit,\"'-x,0\",0"));
}

#[test]
fn a_checkout_with_other_line_endings_gives_the_same_summary() {
    let dir = tempdir().unwrap();
    let before = run(dir.path(), &rich_manifest(7), Mode::default()).unwrap();
    let mut files = contents(dir.path());
    for (name, text) in &mut files {
        *text = text.replace('\n', "\r\n");
        if name.ends_with(".csv") || name == "manifest.json" {
            *text = format!("\u{feff}{}", text.trim_end());
        }
    }
    restore(dir.path(), &files);
    let folder = Folder::open(&dir).unwrap();
    assert_eq!(format!("{:?}", summarize(&folder).unwrap()), format!("{before:?}"));
    assert!(folder.holds(&rich_row(20)).unwrap());
}

#[test]
fn damage_is_named() {
    let dir = tempdir().unwrap();
    run(dir.path(), &rich_manifest(3), Mode::default()).unwrap();
    let mut sound = contents(dir.path());
    // Format 1 has no checkpoints, so these are found only by reading the rows.
    sound.entry("manifest.json".into()).and_modify(|text| *text = text.replace("checkpoints", "unused"));
    restore(dir.path(), &sound);
    let last_row = sound["trials.csv"].lines().last().unwrap().to_owned() + "\n";
    let twice = last_row.repeat(2);
    for (file, from, to, words) in [
        ("trials.csv", last_row.as_str(), "", "trial 8 is missing"),
        ("trials.csv", &last_row, &twice, "more rows"),
        ("trials.csv", "0.0004", "fast", "`fast` is not a number"),
        ("trials.csv", "0.0004", "0,0004", "9 columns, not 8"),
        ("trials.csv", "moves,settled", "settled,moves", "its columns"),
        ("manifest.json", "\"format\": 2", "\"format\": 3", "has format 3"),
        ("misses.csv", "hit_nothing", "hit", "its cause is unknown"),
        ("manifest.json", "\"trials\": 3", "\"trials\": 0", "no trials"),
        ("manifest.json", "\"summary.json\"", "\"../summary.json\"", "outside its folder"),
    ] {
        fs::write(dir.path().join(file), sound[file].replacen(from, to, 1)).unwrap();
        assert_refused(Folder::open(&dir).and_then(|folder| summarize(&folder)), words);
        restore(dir.path(), &sound);
    }
}

#[test]
fn a_result_replaces_its_own_files_and_no_others() {
    let (dir, fresh) = (tempdir().unwrap(), tempdir().unwrap());
    let second = Manifest { seed: 2, ..rich_manifest(2) };
    run(dir.path(), &rich_manifest(3), Mode::default()).unwrap();
    Folder::open(&dir).unwrap().publish(&[("replay/7/trace.jsonl".into(), Vec::new())], "replay/7/").unwrap();
    run(fresh.path(), &second, Mode::default()).unwrap();
    for place in [&dir, &fresh] {
        fs::write(place.path().join("notes.txt"), "mine").unwrap();
        fs::write(place.path().join("charts/mine.svg"), "mine").unwrap();
    }
    run(dir.path(), &second, Mode::default()).unwrap();
    assert_eq!(contents(dir.path()), contents(fresh.path()));
    render(&Folder::open(&dir).unwrap()).unwrap();
    assert_eq!(contents(dir.path()), contents(fresh.path()));
}

#[test]
fn anything_else_needs_force() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("thesis.tex"), "mine").unwrap();
    assert_refused(run(dir.path(), &rich_manifest(1), Mode::default()), "files that faultgap did not write");
    assert_refused(run(dir.path(), &rich_manifest(1), RESUME), "files that faultgap did not write");
    assert_refused(run(&dir.path().join("thesis.tex/out"), &rich_manifest(1), FORCE), "is a file");
    assert_eq!(contents(dir.path()).len(), 1);
    run(dir.path(), &rich_manifest(1), FORCE).unwrap();
    let other = Manifest { name: "other".into(), ..rich_manifest(1) };
    assert_refused(run(dir.path(), &other, Mode::default()), "another scenario, `test`");
    run(dir.path(), &other, FORCE).unwrap();
    assert_eq!(contents(dir.path())["thesis.tex"], "mine");
}

#[test]
fn force_never_overwrites_a_foreign_file() {
    for name in
        ["trials.csv", "summary.md", "manifest.json", "charts", "inputs/scenario.yaml", "charts/seed-1.svg"]
    {
        let dir = tempdir().unwrap();
        restore(dir.path(), &[(name.to_owned(), "mine".to_owned())].into());
        assert_refused(run(dir.path(), &rich_manifest(1), FORCE), name);
        assert_eq!(contents(dir.path())[name], "mine");
    }
}

#[test]
fn what_a_file_manager_leaves_behind_is_in_nobodys_way() {
    let (dir, clean) = (tempdir().unwrap(), tempdir().unwrap());
    let litter = [".DS_Store", "charts/.DS_Store", "Thumbs.db", "._trials.csv", "~$trials.csv", ".nfs0001"];
    let litter = litter.map(|name| (name.to_owned(), String::new()));
    restore(dir.path(), &litter.iter().filter(|(name, _)| !name.contains('/')).cloned().collect());
    for _ in 0..2 {
        let mut writer = Writer::create(&dir, rich_manifest(1), inputs(), Mode::default()).unwrap();
        append(&mut writer, usize::MAX, rich_row);
        [dir.path(), &writer.stage()].iter().for_each(|place| restore(place, &litter.clone().into()));
        writer.finish(render).unwrap();
    }
    run(clean.path(), &rich_manifest(1), Mode::default()).unwrap();
    restore(clean.path(), &litter.into());
    assert_eq!(contents(dir.path()), contents(clean.path()));
}

#[test]
fn two_runs_cannot_share_a_folder() {
    let dir = tempdir().unwrap();
    let out = dir.path().join("out");
    let first = Writer::create(&out, rich_manifest(1), inputs(), Mode::default()).unwrap();
    assert_refused(run(&out, &rich_manifest(1), FORCE), "another faultgap");
    assert_refused(Folder::open(&out), "has not finished");
    drop(first);
    assert!(!out.exists(), "a run with no rows leaves nothing");
    run(&out, &rich_manifest(1), Mode::default()).unwrap();
}

#[test]
fn the_earlier_result_outlives_a_failed_run() {
    let dir = tempdir().unwrap();
    run(dir.path(), &rich_manifest(2), Mode::default()).unwrap();
    let before = contents(dir.path());
    let other = Manifest { seed: 2, ..rich_manifest(5) };
    let mut writer = Writer::create(&dir, other.clone(), inputs(), Mode::default()).unwrap();
    append(&mut writer, usize::MAX, rich_row);
    let full = |folder: &Folder| {
        render(folder).and(Err::<(), _>(Error::writing(Path::new("x"), io::ErrorKind::StorageFull.into())))
    };
    let error = writer.finish(full).unwrap_err();
    assert!(!error.bad_input && error.message.contains("the disk is full"));
    let mut after = contents(dir.path());
    after.retain(|name, _| !name.starts_with("faultgap-unfinished"));
    assert_eq!(after, before);
    assert_eq!(Writer::create(&dir, other, inputs(), RESUME).unwrap().done(), 15);
}

#[test]
fn a_move_that_was_cut_short_is_completed_by_the_next_reader() {
    let (old, new) = (tempdir().unwrap(), tempdir().unwrap());
    run(old.path(), &rich_manifest(2), Mode::default()).unwrap();
    run(new.path(), &Manifest { seed: 2, ..rich_manifest(3) }, Mode::default()).unwrap();
    let mut files: Vec<_> =
        contents(new.path()).into_iter().filter(|(name, _)| !name.ends_with('/')).collect();
    files.sort_by_key(|(name, _)| name == "manifest.json");
    for moved in 0..files.len() {
        let dir = tempdir().unwrap();
        restore(dir.path(), &contents(old.path()));
        restore(dir.path(), &files[..moved].iter().cloned().collect());
        restore(&dir.path().join(".faultgap-ready"), &files[moved..].iter().cloned().collect());
        Folder::open(&dir).unwrap();
        assert_eq!(contents(dir.path()), contents(new.path()));
    }
}

#[test]
fn a_run_that_stopped_at_an_error_says_so() {
    let dir = tempdir().unwrap();
    Writer::create(&dir, manifest(1, 2), Inputs::default(), Mode::default()).unwrap().fail("trial 0 failed");
    assert_refused(Folder::open(&dir), "stopped at an error: trial 0 failed");
}
