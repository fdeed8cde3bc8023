//! What the suite shares: running a scenario in this process, and running the command in a scratch folder.

mod campaign;
mod sandbox;

pub use campaign::{Trials, assert_near, plan, plan_with, refusal, repository, run, run_plan};
pub use sandbox::{Output, Sandbox};
