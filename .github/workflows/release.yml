name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Build the wheel
        run: |
          rustup update stable
          rustup default stable
          .ci/wheel

      - name: Install it, and run a script from the command line and from Python
        run: |
          pip install target/wheels/*.whl
          cd "$RUNNER_TEMP"
          faultgap new protocol mine
          faultgap run mine.yaml --out first
          python -c 'import faultgap; assert faultgap.run("first").trials.equals(faultgap.load("first").trials)'

      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.os }}
          path: target/wheels/*.whl
          if-no-files-found: error

  release:
    if: ${{ github.ref_type == 'tag' }}
    needs: wheel
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true

      - name: Attach the wheels to a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag ./*.whl
