name: test

on:
  push:
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  test:
    runs-on: ubuntu-24.04
    # The tests use Debian's packages for ARM, and start containers of their own.
    container:
      image: rust:1.95.0-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v7.0.1
      - uses: mamba-org/setup-micromamba@v3.0.0
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7.0.1
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo test --locked -p chuchu-runtime -p filters -p codecs
      - run: cargo build --locked -p chuchu-toolchain
      - name: Programs with known output
        run: ci/wine/cases env "$PWD/target/debug/chuchu-toolchain" "$PWD"/toolchain/tests/cases/*/*.chuchu
      - name: A generated library
        run: |
          target/debug/chuchu-toolchain new "$RUNNER_TEMP/library" --template lib
          cargo test --manifest-path "$RUNNER_TEMP/library/Cargo.toml"
