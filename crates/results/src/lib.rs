//! Rows, result folders and what can be concluded from them. Nothing here knows how a row was made.
//!
//! Workers turn [`Row`]s into bytes with an [`Encoder`], and a [`Writer`] appends those to a staged folder. A
//! finished [`Folder`] is read in a stream, so [`summarize`] takes the same memory for any number of trials.

pub mod answer;
mod charts;
mod compare;
mod error;
mod expect;
mod folder;
mod manifest;
mod picture;
mod quantity;
pub mod replay;
mod row;
mod shard;
mod stats;
mod summary;
mod table;

pub use charts::{Chart, ChartKind, NetworkMeasures, Operand, ReportSettings, Scale};
pub use compare::{Change, CompareSettings, Comparison, Judgement, compare};
pub use error::Error;
pub use expect::{
    Evidence, EvidenceGap, Expectation, ExpectationVerdict, Formulas, Margin, Precision, Stat, StatRange,
};
pub use folder::{
    Folder, Inputs, Mode, SIMULATION, Writer, campaign_in, earlier_counts, failed_run, is_stray_file, merge,
    slug,
};
pub use manifest::{CASE_AXIS, Manifest};
pub use picture::NetworkPicture;
pub use quantity::TRAFFIC;
pub use row::{Episode, Miss, MissCause, Outcome, Over, Row};
pub use shard::Shard;
pub use stats::{Confidence, Estimate, HigherMoments, Level, QuantileRanks};
pub use summary::{CellSummary, Contrast, Growth, Missed, Stats, Summary, Violations, summarize};
pub use table::{Batch, Encoder, push_csv_text};
