//! faultgap as users meet it. One program holds every module, so that it is linked once.

mod reference;

use faultgap_tests::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_faultgap-under-test"))
}

#[test]
fn a_campaign_gives_the_same_bytes_with_any_number_of_jobs() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", include_str!("../../scenarios/containment-under-loss.yaml"));
    for jobs in [1, 2, 7] {
        sandbox
            .expect(0, &format!("run s.yaml --trials 40 --set topology.nodes=24 --jobs {jobs} --out {jobs}"));
        for file in ["trials.csv", "episodes.csv", "summary.json"] {
            assert_eq!(sandbox.read(&format!("{jobs}/{file}")), sandbox.read(&format!("1/{file}")), "{file}");
        }
    }
}
