# The targets of `chuchu-toolchain cross --all` and `chuchu-toolchain ci`. `chuchu-toolchain targets` lists the others.
version: 1
targets:
  x86_64-unknown-linux-gnu:
  armv7-unknown-linux-gnueabihf:
  # A board of your own starts from one of them:
  # pi4:
  #   extends: armv7-unknown-linux-gnueabihf
  #   cpu: cortex-a72
  #   features: [+neon]
