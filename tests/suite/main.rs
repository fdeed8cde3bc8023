//! faultgap as users meet it. One program holds every module, so that it is linked once.

mod campaigns;
mod check;
mod contain;
mod coordination;
mod estimation;
mod faults;
mod links;
mod live;
mod measures;
mod network;
mod processes;
mod protocols;
mod reference;
mod refusals;
mod relay;
mod replay;
mod results;
mod scripts;
mod shipped;
mod small_commands;
mod state;
mod submit;
mod timers;
mod transports;
mod verdicts;

use faultgap_tests::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_faultgap-under-test"))
}

/// `just exact` names an optimized program, on which some tests take larger sizes.
fn optimized() -> Option<Sandbox> {
    std::env::var("FAULTGAP_EXACT").ok().map(|program| Sandbox::new(&program))
}

/// Property tests are seeded, so that a failure is there in every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Default::default()
    }
}
