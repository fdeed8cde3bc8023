//! `manifest.json`: the campaign's manifest, and the list of what faultgap wrote.

use std::{
    fs, io,
    path::{Component, Path},
};

use serde::{Deserialize, Serialize};

use super::{inputs::StoredInputs, migrate};
use crate::{Error, Inputs, Manifest, error::Writing, manifest::FORMAT, table::Checkpoint};

pub(super) const MANIFEST_FILE: &str = "manifest.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ManifestFile {
    #[serde(flatten)]
    pub manifest: Manifest,
    pub inputs: StoredInputs,
    /// The only files that faultgap will ever replace or remove here, besides this one.
    pub files: Vec<String>,
    /// What the tables held at some points of the run, and last at its end. Empty until then, and in format 1.
    #[serde(default)]
    pub checkpoints: Vec<Checkpoint>,
    /// The file of an earlier format. It stays in that format, since only its own release can replay its trials.
    #[serde(skip)]
    pub as_stored: Option<serde_json::Value>,
}

#[derive(Deserialize)]
struct Versions {
    format: u32,
    program_version: String,
}

impl ManifestFile {
    /// For a result that is yet to be written into `dir`.
    pub fn new(dir: &Path, manifest: Manifest, inputs: &Inputs) -> Self {
        Self {
            manifest,
            inputs: inputs.copies(dir),
            files: Vec::new(),
            checkpoints: Vec::new(),
            as_stored: None,
        }
    }

    pub fn verify_tables(&self, dir: &Path) -> Result<(), Error> {
        self.checkpoints.last().map_or(Ok(()), |whole| whole.verify(dir, &self.manifest))
    }

    pub fn load(dir: &Path) -> Result<Option<Self>, Error> {
        let path = dir.join(MANIFEST_FILE);
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            Err(cause) => return Err(Error::reading(&path, cause)),
        };
        let text = faultgap_settings::decode(&bytes);
        let unsound = |why: &dyn std::fmt::Display| {
            Error::about(&path, format!("is not a sound faultgap manifest: {why}"))
        };
        let Versions { format, program_version } =
            serde_json::from_str(&text).map_err(|cause| unsound(&cause))?;
        if format > FORMAT {
            return Err(Error::about(
                dir,
                format!("has format {format}, and this faultgap reads up to {FORMAT}"),
            )
            .hint(format!("use faultgap {program_version} or later")));
        }
        let index = match format {
            FORMAT => serde_json::from_str(&text),
            _ => migrate::from_format_1(&text).and_then(serde_json::from_value),
        };
        let mut index: Self = index.map_err(|cause| unsound(&cause))?;
        index.as_stored = (format < FORMAT).then(|| serde_json::from_str(&text).expect("it has been read"));
        if let Some(flaw) = index.manifest.flaw() {
            return Err(unsound(&flaw));
        }
        if !index.files.iter().chain(index.inputs.stored_names()).all(|name| stays_inside(name)) {
            return Err(unsound(&"it names a file outside its folder"));
        }
        Ok(Some(index))
    }

    /// Appears whole or not at all.
    pub fn save(&self, dir: &Path) -> Result<(), Error> {
        let draft = dir.join("manifest.draft");
        let text = match self.as_stored.clone() {
            Some(mut stored) => {
                stored["files"] = self.files.clone().into();
                serde_json::to_vec_pretty(&stored)
            }
            None => serde_json::to_vec_pretty(self),
        };
        let mut text = text.expect("a manifest is plain data");
        text.push(b'\n');
        fs::write(&draft, text).writing(&draft)?;
        fs::rename(&draft, dir.join(MANIFEST_FILE)).writing(&draft)
    }
}

pub(super) fn stays_inside(name: &str) -> bool {
    !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}
