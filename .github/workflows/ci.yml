name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v3
      # The sandbox is tested as root and as an unprivileged user, and a network namespace needs root.
      - run: sudo --preserve-env env "PATH=$PATH:$HOME/micromamba-bin" .ci/run
