# The built-in targets. docs/targets.md describes each field, and a project's chuchu.yaml has the same form.
# Each has the variants that are usual for its triple.
version: 1
targets:
  x86_64-unknown-linux-gnu:
    runtime: host
    linker: x86_64-linux-gnu-gcc
    runner: [qemu-x86_64]
    image: ghcr.io/cross-rs/x86_64-unknown-linux-gnu:0.2.5
    packages: [gcc-x86-64-linux-gnu, libc6-dev-amd64-cross]

  aarch64-unknown-linux-gnu:
    runtime: host
    baseline: [+neon]
    linker: aarch64-linux-gnu-gcc
    runner: [qemu-aarch64, -cpu, cortex-a53]
    image: ghcr.io/cross-rs/aarch64-unknown-linux-gnu:0.2.5
    packages: [gcc-aarch64-linux-gnu, libc6-dev-arm64-cross]

  # LLVM turns NEON and the upper 16 float registers on for this triple, though some ARMv7 boards have neither.
  # QEMU's default processor has every feature, which would hide their use.
  armv7-unknown-linux-gnueabihf:
    runtime: arm32
    baseline: [+v7, +vfp3d16, +thumb2, -neon, -d32]
    linker: arm-linux-gnueabihf-gcc
    runner: [qemu-arm, -cpu, "cortex-a9,neon=off"]
    image: ghcr.io/cross-rs/armv7-unknown-linux-gnueabihf:0.2.5
    packages: [gcc-arm-linux-gnueabihf, libc6-dev-armhf-cross]

  # ARMv6, as in the Raspberry Pi 1 and Zero.
  arm-unknown-linux-gnueabihf:
    runtime: arm32
    baseline: [+v6, +vfp2, +strict-align, -d32]
    linker: arm-linux-gnueabihf-gcc
    runner: [qemu-arm, -cpu, arm1176]
    image: ghcr.io/cross-rs/arm-unknown-linux-gnueabihf:0.2.5
    packages: [gcc-arm-linux-gnueabihf, libc6-dev-armhf-cross]

  x86_64-unknown-linux-gnu-sdl:
    extends: x86_64-unknown-linux-gnu
    sdl: true

  armv7-unknown-linux-gnueabihf-sdl:
    extends: armv7-unknown-linux-gnueabihf
    sdl: true

  wasm32-unknown-unknown:
    runtime: wasm
    linker: rust-lld
    runner: [node]
