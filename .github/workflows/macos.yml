name: macos
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  sandbox:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - run: go test ./guard/sandbox/... ./internal/host/sandbox/...
