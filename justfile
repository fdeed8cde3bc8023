# The program that recipes run. Set FAULTGAP to use one that is already built.
faultgap := env("FAULTGAP", justfile_directory() / "target/release/faultgap")

# List the recipes.
default:
    @just --list

# Build the optimized program.
build:
    @[ -n "${FAULTGAP:-}" ] || cargo build --release

# Run the tests.
test:
    cargo test --workspace

# Check formatting, lints and types.
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets -- -D warnings
    cargo check --workspace

# Run the headline campaign into target/report, and compare it with the committed baseline.
report: build
    "{{ faultgap }}" run scenarios/containment-under-loss.yaml --out target/report
    "{{ faultgap }}" compare reports/containment-under-loss target/report \
        --markdown target/report-changes/changes.md --chart target/report-changes/changes.svg

# Replace the committed baseline.
baseline: build
    "{{ faultgap }}" run scenarios/containment-under-loss.yaml

# Rewrite the reference of keys from the schema.
reference:
    cargo run --quiet -- schema --markdown > target/reference.md
    mv target/reference.md docs/reference.md

# Redraw the pictures in docs/.
picture: build
    "{{ faultgap }}" run scenarios/raft-and-rivals.yaml --out target/raft-and-rivals
    cp target/raft-and-rivals/charts/contamination-number.svg docs/raft-nodes-changed.svg
    cp target/raft-and-rivals/charts/leaderless-ms.svg docs/raft-leaderless.svg
    "{{ faultgap }}" run scenarios/containing/election-on-a-mesh.yaml --out target/mesh
    cp target/mesh/charts/stabilization-time-ms.svg docs/mesh-repair-time.svg
    "{{ faultgap }}" run scenarios/containing/election-on-a-mesh.yaml --set 'cases.random start=null' --out target/mesh --force
    cp target/mesh/charts/contamination-number.svg docs/mesh-nodes-changed.svg
    "{{ faultgap }}" run scenarios/one-fault.yaml --out target/one-fault
    "{{ faultgap }}" replay target/one-fault --trial 2
    cp target/one-fault/replays/2/space-time.svg docs/replay.svg
    "{{ faultgap }}" run scenarios/coordination/can-contest.yaml --out target/can-contest
    "{{ faultgap }}" replay target/can-contest --trial 0
    cp target/can-contest/replays/0/waveform.svg docs/waveform.svg

# Check the schema with Python's jsonschema, on every scenario in these folders.
check-schema *folders="scenarios": build
    python3 tests/schema/check.py "{{ faultgap }}" {{ folders }}

# Run the thesis's experiments into reports/reproduce. Arguments, such as `--trials 10`, go to each run.
reproduce *arguments: build
    for scenario in scenarios/reproduce/*.yaml; do \
        "{{ faultgap }}" run "$scenario" --out "reports/reproduce/$(basename "$scenario" .yaml)" {{ arguments }} || exit; \
    done

# Print the table of benchmarks: all suites of bench/suites, or those named.
bench *arguments: build
    FAULTGAP="{{ faultgap }}" python3 bench/run.py {{ arguments }}

# Check pages in Debian's Chromium: the tests' own reports and replays, any reports that are named, and what .ci/examples left.
browser *pages:
    cargo test --workspace --test report
    cargo test --workspace --test suite replay::
    npm install --prefix tests/browser --no-package-lock --no-audit --no-fund
    node tests/browser/report.js $(printf 'target/tmp/gallery/%s/report.html ' censored markup named shard) {{ pages }} \
        -- target/tmp/gallery/*/report.html $(find target -path 'target/examples/*' -name report.html)
    node tests/browser/replay.js target/tmp/replays/*.html -- $(find target -path 'target/examples/*' -name replay.html)

# Read figures with Poppler and set tables with pdfLaTeX: the tests' own, and those in any folders that are named.
paper *folders:
    cargo test --workspace --test report paper::
    tests/paper/check target/tmp/papers/* {{ folders }}

# Lint the example that runs the crate `raft`, and test that it agrees with the built-in `raft`.
raft-crate:
    cd examples/raft-crate && cargo fmt --check
    cd examples/raft-crate && cargo clippy --all-targets --target-dir ../../target -- -D warnings
    cd examples/raft-crate && cargo test --test agreement --target-dir ../../target

# Start a private Slurm on loopback, run a campaign, kill a shard, and check the merged bytes.
slurm: build
    FAULTGAP="{{ faultgap }}" .ci/slurm

# Build the wheel, install it outside the checkout, and check it with ruff, mypy and pytest.
python profile="release":
    .ci/python {{ profile }}

# Build a wheel that also suits old systems, into target/wheels.
wheel:
    .ci/wheel

# Install from outside the checkout, then run `new` and `run`. The ways are package, git and pip; by default, all.
install-check *ways:
    .ci/install-check {{ ways }}

# Test check, search and estimates at full size: every value in tests/suite/check/exact.txt, many generated scripts and seeds.
exact: build
    FAULTGAP_EXACT="{{ faultgap }}" cargo test --workspace --test suite -- check::all_graphs check::exact check::law check::processes check::properties check::search \
        contain::proofs estimation:: compiled::generated
    FAULTGAP_EXACT="{{ faultgap }}" cargo test --workspace --lib -- rare:: precision:: threshold::
    cargo test --workspace --lib -- --ignored transport::proof
