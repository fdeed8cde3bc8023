use std::path::{Path, PathBuf};

use faultgap_results::{Manifest, Mode, Shard, merge};
use tempfile::tempdir;

use crate::support::*;

fn shard(manifest: &Manifest, index: u32, count: u32) -> Manifest {
    Manifest { shard: Some(Shard { index, count }), ..manifest.clone() }
}

fn run_shards(dir: &Path, manifest: &Manifest, count: u32) -> Vec<PathBuf> {
    let one = |index| {
        let place = dir.join(format!("shard-{index}-of-{count}"));
        run(&place, &shard(manifest, index, count), Mode::default()).unwrap();
        place
    };
    (0..count).map(one).collect()
}

#[test]
fn shards_split_every_cell_and_the_whole_evenly() {
    for (cells, trials, count) in
        (1..8).flat_map(|c| (1..14).flat_map(move |t| (1..10).map(move |n| (c, t, n))))
    {
        let shards: Vec<_> = (0..count).map(|index| shard(&manifest(cells, trials), index, count)).collect();
        let spread = |size: &dyn Fn(&Manifest) -> u64| {
            shards.iter().map(size).max().unwrap() - shards.iter().map(size).min().unwrap()
        };
        assert!(spread(&Manifest::trial_count) <= 1);
        assert!((0..cells).all(|cell| spread(&|shard| shard.trial_ids_in(cell).count() as u64) <= 1));
        let mut all = Vec::new();
        for manifest in &shards {
            let owned =
                (0..cells as u64 * trials).filter(|trial| manifest.shard.unwrap().owns(*trial, trials));
            assert!(manifest.trial_ids().eq(owned));
            all.extend(manifest.trial_ids());
        }
        all.sort();
        assert!(all.into_iter().eq(0..cells as u64 * trials));
    }
}

#[test]
fn one_shard_does_not_get_every_costly_cell() {
    // One trial in each cell, and every fourth cell is the costly one.
    for index in 0..4 {
        let costly = shard(&manifest(1600, 1), index, 4).trial_ids().filter(|trial| trial % 4 == 0).count();
        assert!((70..130).contains(&costly), "{costly} of 400");
    }
}

#[test]
fn merged_shards_are_the_files_of_one_run() {
    for (trials, count) in [(7, 1), (7, 3), (1, 5), (700, 4)] {
        let (dir, manifest) = (tempdir().unwrap(), rich_manifest(trials));
        let (whole, merged) = (dir.path().join("whole"), dir.path().join("merged"));
        run(&whole, &manifest, Mode::default()).unwrap();
        let mut shards = run_shards(dir.path(), &manifest, count);
        shards.reverse();
        merge(&shards, &merged, false, render).unwrap();
        assert_eq!(contents(&merged), contents(&whole));
    }
}

#[test]
fn shards_may_lie_inside_the_merged_folder() {
    let dir = tempdir().unwrap();
    let shards = run_shards(&dir.path().join("shards"), &rich_manifest(4), 2);
    assert_eq!(merge(&shards, dir.path(), false, render).unwrap().cells[0].trials, 4);
    assert!(shards.iter().all(|shard| shard.join("trials.csv").exists()));
}

#[test]
fn missing_repeated_and_foreign_shards_are_refused() {
    let (dir, manifest) = (tempdir().unwrap(), rich_manifest(4));
    let (out, whole) = (dir.path().join("out"), dir.path().join("whole"));
    let ours = run_shards(dir.path(), &manifest, 3);
    let halves = run_shards(dir.path(), &manifest, 2);
    let reseeded = run_shards(&dir.path().join("other"), &Manifest { seed: 2, ..manifest.clone() }, 3);
    run(&whole, &manifest, Mode::default()).unwrap();
    for (third, words) in [
        (None, "shard 2/3 is missing"),
        (Some(&ours[1]), "shard 1/3 is repeated"),
        (Some(&reseeded[2]), "different seed"),
        (Some(&halves[1]), "different number of shards"),
        (Some(&whole), "not a shard"),
    ] {
        let shards: Vec<_> = ours[..2].iter().chain(third).collect();
        assert_refused(merge(&shards, &out, false, render), words);
    }
    assert_refused(merge(&ours, &ours[0], true, render), "one of the shards");
    assert_refused(run(&ours[0], &shard(&manifest, 1, 3), Mode::default()), "another shard");
    assert_refused(run(&whole, &shard(&manifest, 1, 3), Mode::default()), "the whole campaign");
    std::fs::write(ours[2].join("trials.csv"), contents(&ours[1])["trials.csv"].as_bytes()).unwrap();
    assert_refused(merge(&ours, &out, false, render), "is damaged");
    assert!(!out.exists());
}
