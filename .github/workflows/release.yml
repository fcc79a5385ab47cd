# A tag such as v1.2.3 builds every platform's packages and drafts a GitHub release of them.
# A run that is started by hand builds and tries the packages, and releases nothing.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A Linux program needs a glibc as new as the one it was built with, so these are old on purpose.
        include:
          - { platform: linux-x64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm }
          - { platform: macos-x64, runner: macos-15-intel }
          - { platform: macos-arm64, runner: macos-15 }
          - { platform: windows-x64, runner: windows-2022 }
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      # The TLS library then needs no assembler on Windows.
      AWS_LC_SYS_PREBUILT_NASM: "1"
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          test "v$(node --print 'require("./package.json").version')" = "$GITHUB_REF_NAME"
      - run: cargo xtask dist
      - name: Install the archive
        uses: ./
        with:
          archive: target/dist/docschema-${{ matrix.platform }}.${{ runner.os == 'Windows' && 'zip' || 'tar.gz' }}
      - name: Run the program from each package
        run: |
          cp -r target/dist "$RUNNER_TEMP/trial" && cp node_modules/vega-datasets/data/movies.json "$RUNNER_TEMP/trial"
          cd "$RUNNER_TEMP/trial"
          try() {
            "$@" infer movies.json > movie.json
            "$@" publish movie movie.json --store films.db --bucket films
            "$@" import movies.json --schema movie --store films.db --bucket films
            "$@" audit --store films.db --bucket films
            rm films.db*
          }
          try docschema
          echo '{}' > package.json && npm install "./docschema-cli-$PLATFORM.tgz"
          try node_modules/.bin/docschema
          python -m venv python && python -m pip --python python install --no-index ./*.whl
          try python/*/docschema${{ runner.os == 'Windows' && '.exe' || '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          # The validator is the same everywhere, so one platform's is enough.
          path: |
            target/dist/docschema-*
            ${{ matrix.platform == 'linux-x64' && 'target/dist/docschema.tgz' || '' }}
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: files
          merge-multiple: true
      - name: Make one npm package for all platforms, and the checksums
        run: |
          for package in files/docschema-cli-*.tgz; do tar -xzf "$package"; done
          mv "$(npm pack --silent ./package)" files/docschema-cli.tgz
          (cd files && sha256sum -- *) > SHA256SUMS
      - name: Draft the release
        run: gh release create "$GITHUB_REF_NAME" files/* SHA256SUMS --draft --verify-tag --title "docschema $GITHUB_REF_NAME"
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
