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
      - uses: actions/checkout@v4.2.2
      - uses: mamba-org/setup-micromamba@v2.0.5
      - run: .ci/run
