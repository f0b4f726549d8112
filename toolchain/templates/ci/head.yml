name: chuchu

on:
  push:
  pull_request:

permissions:
  contents: read

# `ci` keeps RUSTUP_TOOLCHAIN as it is here, unless rust-toolchain.toml pins a version.
# CHUCHU_SOURCE holds the arguments of `cargo install`, one a line.
env:
@VARIABLES@

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include:
@JOBS@
    env:
      BOARD: ${{ matrix.target }}
      SDL_VIDEODRIVER: dummy
      SDL_AUDIODRIVER: dummy
    defaults:
      run:
        working-directory: @FOLDER@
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
