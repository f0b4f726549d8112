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
