# Written by `chuchu-toolchain ci` from chuchu.yaml. To edit it by hand, first delete this line.
name: chuchu

on:
  push:
  pull_request:

permissions:
  contents: read

# `ci` keeps RUSTUP_TOOLCHAIN as it is here, unless rust-toolchain.toml pins a version.
# CHUCHU_SOURCE holds the arguments of `cargo install`, one a line.
env:
  RUSTUP_TOOLCHAIN: "1.95.0"
  CROSS_VERSION: "0.2.5"
  ZIG_PACKAGES: "cargo-zigbuild==0.24.1 ziglang==0.17.1"
  CHUCHU_SOURCE: "--path\n../../toolchain"
  WORKSPACE: "."

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include:
          - target: "x86_64-unknown-linux-gnu"
            triple: "x86_64-unknown-linux-gnu"
            packages: ""
            sysroot: false
            engine: cross
          - target: "aarch64-unknown-linux-gnu"
            triple: "aarch64-unknown-linux-gnu"
            packages: ""
            sysroot: false
            engine: cross
          - target: "armv7-unknown-linux-gnueabihf"
            triple: "armv7-unknown-linux-gnueabihf"
            packages: ""
            sysroot: false
            engine: cross
    env:
      BOARD: ${{ matrix.target }}
      SDL_VIDEODRIVER: dummy
      SDL_AUDIODRIVER: dummy
    defaults:
      run:
        working-directory: "examples/filters"
    steps:
      - uses: actions/checkout@v7.0.1
      - name: Cache the tools, crates and runtimes
        uses: actions/cache@v5.0.5
        with:
          path: |
            ~/.cache/chuchu
            ~/.cargo/registry
            ~/.cargo/git
            ~/.local/chuchu
          key: chuchu-${{ matrix.target }}-${{ hashFiles('.github/workflows/chuchu.yml', '**/Cargo.lock') }}
      - name: Install Rust
        env:
          TRIPLE: ${{ matrix.triple }}
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TRIPLE" --no-self-update
      - name: Install the system's packages
        if: matrix.packages != ''
        env:
          PACKAGES: ${{ matrix.packages }}
        run: |
          read -ra packages <<< "$PACKAGES"
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends "${packages[@]}"
      - name: Install chuchu
        run: |
          mapfile -t source <<< "$CHUCHU_SOURCE"
          cargo install --locked --root ~/.local/chuchu "${source[@]}"
          echo ~/.local/chuchu/bin >> "$GITHUB_PATH"
      - name: Check this workflow against chuchu.yaml
        run: chuchu-toolchain ci --check
      - name: Get SDL for the target
        if: matrix.sysroot
        run: chuchu-toolchain sysroot --target "$BOARD"
      - name: Install cross
        if: matrix.engine == 'cross'
        run: cargo install --locked --root ~/.local/chuchu cross --version "$CROSS_VERSION"
      - name: Install Zig
        if: matrix.engine == 'zig'
        run: |
          read -ra packages <<< "$ZIG_PACKAGES"
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install "${packages[@]}"
          ln -sf "$RUNNER_TEMP/zig/bin/cargo-zigbuild" ~/.local/chuchu/bin/
      - name: Test
        if: ${{ !startsWith(matrix.triple, 'wasm') }}
        env:
          ENGINE: ${{ matrix.engine }}
        run: chuchu-toolchain cross test --target "$BOARD" --engine "$ENGINE" -- --locked
      - name: Build twice, and compare
        env:
          ENGINE: ${{ matrix.engine }}
        run: chuchu-toolchain cross build --target "$BOARD" --engine "$ENGINE" --release --verify-reproducible -- --locked
      - uses: actions/upload-artifact@v7.0.0
        with:
          name: ${{ matrix.target }}
          if-no-files-found: error
          path: |
            ${{ env.WORKSPACE }}/target/*/${{ matrix.target }}/${{ matrix.triple }}/release/*
            ${{ env.WORKSPACE }}/target/${{ matrix.triple }}/release/*
            !**/release/build
            !**/release/deps
            !**/release/incremental
            !**/release/*.d
