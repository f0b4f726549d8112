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
