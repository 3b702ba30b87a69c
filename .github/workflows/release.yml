# Publishes what `npm run release` builds, when a tag such as v1.2.3 is pushed.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  programs:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, targets: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, targets: aarch64-unknown-linux-gnu }
          - { runner: macos-15, targets: "aarch64-apple-darwin,x86_64-apple-darwin" }
          - { runner: windows-2025, targets: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Check that the tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./package.json").version')"
      # The rest of environment.yml is not needed here.
      - name: Install the pinned Rust
        env:
          TARGETS: ${{ matrix.targets }}
        run: |
          version=$(sed -n 's/^ *- rust=\([0-9.]*\).*/\1/p' environment.yml)
          rustup toolchain install "$version" --profile minimal --target "$TARGETS" --no-self-update
          rustup default "$version"
      - run: npm run build:programs -- programs
      - uses: actions/upload-artifact@v4
        with:
          name: programs-${{ matrix.runner }}
          path: programs
          if-no-files-found: error

  release:
    needs: programs
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v5
        with:
          pattern: programs-*
          merge-multiple: true
          path: ${{ runner.temp }}/programs
      - name: Build
        env:
          REGISTRY: ${{ vars.REGISTRY || format('ghcr.io/{0}', github.repository_owner) }}
        run: npm run release -- --registry "${REGISTRY,,}" --programs "$RUNNER_TEMP/programs"
      - name: Check that nothing was left out
        run: jq --exit-status '.leftOut == []' dist/release.json
      - run: npm run test:release
      # The images go first, as the files name them.
      - name: Publish the images
        env:
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ vars.REGISTRY && secrets.REGISTRY_PASSWORD || !vars.REGISTRY && github.token || '' }}
          REGISTRY_AUTH_FILE: ${{ runner.temp }}/auth.json
        run: |
          PATH=$PWD/.tools/skopeo/bin:$PATH
          host=$(jq --raw-output '.registry | split("/")[0]' dist/release.json)
          skopeo login --username "$REGISTRY_USER" --password-stdin "$host" <<< "$REGISTRY_PASSWORD"
          jq --raw-output '.images[] | "\(.file) \(.reference)"' dist/release.json | while read -r file reference; do
            skopeo --insecure-policy copy --all --preserve-digests "oci-archive:dist/$file" "docker://$reference"
          done
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
