      - name: Test and build
        run: |
          mapfile -t programs <<< "$PROGRAMS"
          chuchu-toolchain test --target "$BOARD" -- "${programs[@]}"
          mkdir -p "$RUNNER_TEMP/built"
          for program in "${programs[@]}"; do
            chuchu-toolchain build --target "$BOARD" -o "$RUNNER_TEMP/built/$(basename -- "$program" .chuchu)" -- "$program"
          done
      - uses: actions/upload-artifact@v7.0.0
        with:
          name: ${{ matrix.target }}
          if-no-files-found: error
          path: ${{ runner.temp }}/built
