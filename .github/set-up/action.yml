name: Set up
description: The toolchain, room to build, and a kernel that lets bubblewrap work
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
        rustup default 1.95
        sudo rm -rf /usr/local/lib/android /usr/share/dotnet
        sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
