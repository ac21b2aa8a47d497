name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  packages:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup update stable && sudo apt-get update && sudo apt-get install -y rpm
      - run: tools/test
      - run: tools/release
      - run: tools/installs archive old_glibc wheel git
      - run: sudo tools/installs deb rpm
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/packages
      - uses: actions/upload-artifact@v4
        with:
          name: agents
          path: target/cross/built-agents

  macos:
    needs: packages
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: target/downloads
      - name: Run the example with the wheel
        run: |
          python3 -m venv target/venv
          target/venv/bin/pip install "$(echo target/downloads/packages/churten-*macosx*arm64.whl)[python]"
          target/venv/bin/churten playbook -i examples/fleet/inventory.yml examples/fleet/site.yml
          test -s examples/fleet/scratch/balancer.conf
      # The other tests run modules in the agent, which exists only for Linux.
      - name: Run the controller's tests
        env:
          CHURTEN_BUILT_AGENTS: ${{ github.workspace }}/target/downloads/agents
          CHURTEN_AGENT_TARGETS: x86_64-unknown-linux-gnu,aarch64-unknown-linux-gnu
        run: |
          rustup update stable
          cargo test --workspace --exclude churten-agent --lib --bins

  publish:
    if: github.ref_type == 'tag'
    needs: [packages, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: packages
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes packages/*
        env:
          GH_TOKEN: ${{ github.token }}
