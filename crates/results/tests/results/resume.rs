use faultgap_results::{Inputs, Manifest, Mode, Writer};
use tempfile::tempdir;

use crate::support::*;

#[test]
fn a_run_cut_at_any_byte_resumes_to_the_same_files() {
    let (whole, dir, manifest) = (tempdir().unwrap(), tempdir().unwrap(), rich_manifest(2));
    run(whole.path(), &manifest, Mode::default()).unwrap();
    let mut writer = Writer::create(&dir, manifest.clone(), inputs(), Mode::default()).unwrap();
    append(&mut writer, 2, rich_row);
    let mut state = contents(dir.path());
    append(&mut writer, 4, rich_row);
    let last = contents(dir.path());
    drop(writer);
    state.insert("faultgap-unfinished/charts/half-drawn.svg".into(), "<sv".into());
    // The tables grow in the order in which a batch is written.
    for table in
        ["episodes", "outages", "misses", "trials"].map(|table| format!("faultgap-unfinished/{table}.csv"))
    {
        for length in state[&table].len()..=last[&table].len() {
            state.insert(table.clone(), String::new());
            let killed = tempdir().unwrap();
            restore(killed.path(), &state);
            std::fs::write(killed.path().join(&table), &last[&table].as_bytes()[..length]).unwrap();
            let rows = contents(killed.path())["faultgap-unfinished/trials.csv"].matches('\n').count() - 1;
            let mut writer = Writer::create(&killed, manifest.clone(), inputs(), RESUME).unwrap();
            assert_eq!(writer.done(), rows as u64, "every whole row is kept");
            append(&mut writer, usize::MAX, rich_row);
            writer.finish(render).unwrap();
            assert_eq!(contents(killed.path()), contents(whole.path()), "{table} cut at {length}");
        }
        state.insert(table.clone(), last[&table].clone());
    }
}

#[test]
fn an_empty_half_made_or_finished_folder_resumes_too() {
    let (whole, manifest) = (tempdir().unwrap(), rich_manifest(2));
    run(whole.path(), &manifest, Mode::default()).unwrap();
    let half_made = [("faultgap-unfinished/trials.csv".to_owned(), "tri".to_owned())].into();
    for (files, done) in [(Default::default(), 0), (half_made, 0), (contents(whole.path()), 6)] {
        let dir = tempdir().unwrap();
        restore(dir.path(), &files);
        assert_eq!(Writer::create(&dir, manifest.clone(), inputs(), RESUME).unwrap().done(), done);
        run(dir.path(), &manifest, RESUME).unwrap();
        assert_eq!(contents(dir.path()), contents(whole.path()));
    }
}

#[test]
fn only_the_same_campaign_resumes() {
    for finished in [false, true] {
        let (dir, same) = (tempdir().unwrap(), || rich_manifest(2));
        let mut writer = Writer::create(&dir, same(), inputs(), Mode::default()).unwrap();
        append(&mut writer, if finished { 6 } else { 3 }, rich_row);
        assert_eq!(writer.finish(render).is_ok(), finished);
        let before = contents(dir.path());
        let mut graph = inputs();
        graph.files.insert("/abs/é.gml".into(), b"edited".as_slice().into());
        for (manifest, inputs, what) in [
            (Manifest { results_version: 2, ..same() }, inputs(), "results version"),
            (Manifest { seed: 9, ..same() }, inputs(), "seed"),
            (rich_manifest(3), inputs(), "number of trials"),
            (Manifest { scenario: "horizon: 1s".into(), ..same() }, inputs(), "scenario"),
            (Manifest { shard: "0/2".parse().ok(), ..same() }, inputs(), "shard"),
            (same(), Inputs { scenario: b"edited".as_slice().into(), ..inputs() }, "scenario file"),
            (same(), graph, "`/abs/é.gml`"),
        ] {
            assert_refused(Writer::create(&dir, manifest, inputs, RESUME), &format!("different {what}"));
            assert_eq!(contents(dir.path()), before);
        }
        run(dir.path(), &Manifest { program_version: "9.0.0".into(), ..same() }, RESUME).unwrap();
    }
}
