name: Release

on:
  push:
    tags: ["v*"]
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
        include:
          # Debian 11 has glibc 2.31, which is what LÖVE 11.5 is built against.
          - { os: ubuntu-24.04, container: "rust:1-bullseye" }
          - { os: ubuntu-24.04-arm, container: "rust:1-bullseye" }
          - { os: macos-15 }
          - { os: macos-15-intel }
          - { os: windows-2025 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v6
      - run: rustup update stable --no-self-update && rustup default stable
      - if: matrix.container
        run: apt-get update && apt-get install -y jq
      - run: scripts/pack
      - name: Start a game from the archive, and pack it
        run: |
          dist/*/bin/panzer new trial
          dist/*/bin/panzer pack trial --out trial.love
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: dist/*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Put every platform's library into each archive
        run: |
          mkdir platforms
          for archive in *.tar.gz; do tar -xzf "$archive" && cp -R "${archive%.tar.gz}"/platforms/* platforms; done
          for archive in *.tar.gz; do cp -R platforms "${archive%.tar.gz}" && tar -czf "$archive" "${archive%.tar.gz}"; done
      - if: github.ref_type == 'tag'
        run: gh release create "$GITHUB_REF_NAME" ./*.tar.gz --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
