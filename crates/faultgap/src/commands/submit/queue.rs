//! The record of a submission's jobs, by which a later submission finds them in Slurm's queue.

use std::{fs, path::Path};

use faultgap_results::Error;

use super::slurm;
use crate::Failure;

pub const JOBS: &str = "jobs";

/// In the work folder, the record is `ARRAY,MERGE;CLUSTER`, or as much of that as Slurm has told.
pub struct Jobs {
    ids: String,
    cluster: Option<String>,
}

impl Jobs {
    pub fn new(ids: impl Into<String>, cluster: Option<&str>) -> Self {
        Self { ids: ids.into(), cluster: cluster.map(String::from) }
    }

    pub fn load(work: &Path) -> Option<Self> {
        let record = fs::read_to_string(work.join(JOBS)).ok()?;
        let mut parts = record.trim().splitn(2, ';');
        Some(Self::new(parts.next()?, parts.next()))
    }

    pub fn save(&self, work: &Path) -> Result<(), Error> {
        let cluster = self.cluster.as_ref().map_or(String::new(), |name| format!(";{name}"));
        fs::write(work.join(JOBS), format!("{}{cluster}", self.ids))
            .map_err(|cause| Error::writing(work, cause))
    }

    /// Refuses to pull the files from under jobs that are waiting or running.
    pub fn check_ended(&self, work: &Path) -> Result<(), Failure> {
        let (cluster, by_name) = (self.cluster.as_deref(), format!("--name={}", name(work)));
        // Asked for more than one id, squeue does not mind those that it has forgotten.
        let (to_list, to_cancel) = match self.ids.contains(',') {
            true => (format!("--jobs={}", self.ids), self.ids.clone()),
            false => (by_name.clone(), by_name),
        };
        if !slurm::any_queued(cluster, to_list)? {
            return Ok(());
        }
        let cancel = slurm::on(cluster, [to_cancel]).join(" ");
        Err(Failure::bad_input(format!("`{}` belongs to jobs that are still queued", work.display()))
            .hint(format!("wait for them, or `scancel {cancel}`")))
    }
}

/// The name of both jobs. It is unique to the work folder, so it finds a job whose id never arrived.
pub fn name(work: &Path) -> String {
    let readable = faultgap_results::slug(&work.file_stem().unwrap_or_default().to_string_lossy());
    let checksum = crc32fast::hash(work.as_os_str().as_encoded_bytes());
    format!("{readable}-{checksum:08x}").trim_start_matches('-').to_owned()
}
