# Runs the README's two commands on each system, and builds a wheel and an archive for each.
# `.ci/run` has the comparisons with LLVM's tools, which need Debian.
name: Systems

on: [push, pull_request]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, macos-15, windows-2025]
        features: [""]
        include:
          - { system: ubuntu-24.04, features: --features alight/portable }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal --component clippy
      - run: cargo clippy --locked --workspace --all-targets ${{ matrix.features }} -- -D warnings
      - run: cargo test --locked --workspace --no-fail-fast ${{ matrix.features }}
      - run: cargo run --locked --release ${{ matrix.features }} -- run test-suite

  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { system: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { system: macos-15, target: aarch64-apple-darwin }
          - { system: macos-15-intel, target: x86_64-apple-darwin }
          - { system: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      # So that the program needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # On Linux this builds in a manylinux2014 container, against glibc 2.17.
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --locked --release --compatibility pypi --out wheels
      - run: python -m pip install --no-index --find-links wheels alight
      - run: alight run test-suite
      - run: python .github/make-archive.py wheels archives ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: alight-${{ matrix.target }}
          path: |
            wheels
            archives
          if-no-files-found: error
