# Builds stable-ABI wheels and the source archive, tries each, and publishes them for a tag.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner:
          - ubuntu-24.04
          - ubuntu-24.04-arm
          - macos-15-intel
          - macos-15
          - windows-2025
          - windows-11-arm
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: 2_28
          rust-toolchain: stable
      - run: python dev.py try dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - run: rustup update stable && python dev.py try dist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist

  publish:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [wheel, source]
    runs-on: ubuntu-24.04
    # PyPI must list this workflow and environment as a trusted publisher.
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
