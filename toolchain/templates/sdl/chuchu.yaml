# The targets of `chuchu-toolchain cross --all` and `chuchu-toolchain ci`. `chuchu-toolchain targets` lists the others.
version: 1
targets:
  x86_64-unknown-linux-gnu-sdl:
  armv7-unknown-linux-gnueabihf-sdl:
