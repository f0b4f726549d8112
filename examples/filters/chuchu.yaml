# The targets of `chuchu-toolchain cross --all`, and of this repository's workflow.
version: 1
targets:
  x86_64-unknown-linux-gnu:
  aarch64-unknown-linux-gnu:
  armv7-unknown-linux-gnueabihf:
