//! The files that a scenario names.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use crate::Problem;

/// Reads each file once and keeps it, so that a result holds the very bytes that were used.
#[derive(Debug, Default)]
pub struct Files {
    /// What paths are relative to. Without one, only the kept files exist.
    folder: Option<PathBuf>,
    kept: Mutex<BTreeMap<String, Arc<[u8]>>>,
}

impl Files {
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..Self::default() }
    }

    /// Stands in for the folder of an earlier run.
    pub fn from_copies(copies: BTreeMap<String, Arc<[u8]>>) -> Self {
        Self { folder: None, kept: Mutex::new(copies) }
    }

    /// The bytes at `path`, as the scenario writes it.
    pub fn read(&self, path: &str) -> Result<Arc<[u8]>, Problem> {
        let mut kept = self.kept.lock().expect("readers do not panic");
        if let Some(bytes) = kept.get(path) {
            return Ok(bytes.clone());
        }
        let folder =
            self.folder.as_ref().ok_or_else(|| Problem::new(format!("no copy of `{path}` was kept")))?;
        let bytes = fs::read(folder.join(path)).map_err(|error| {
            Problem::new(format!("cannot read `{}`: {error}", folder.join(path).display()))
                .hint("paths are relative to the scenario file")
        })?;
        Ok(kept.entry(path.to_owned()).or_insert(bytes.into()).clone())
    }

    /// Everything read so far, by path.
    pub fn copies(&self) -> BTreeMap<String, Arc<[u8]>> {
        self.kept.lock().expect("readers do not panic").clone()
    }
}

/// A user's file as text: UTF-8, or whatever its byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
