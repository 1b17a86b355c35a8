# A tag such as v0.2.0 publishes wheels, binaries and the image. The work is done by the scripts in
# deploy/release/. PyPI must trust this workflow, in the environment `pypi`.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # An old C library, so that the Linux builds run on any system with glibc 2.28.
          - {name: linux-amd64, runner: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64}
          - {name: linux-arm64, runner: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64}
          - {name: macos-amd64, runner: macos-15-intel}
          - {name: macos-arm64, runner: macos-15}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: deploy/release/check-tag "$GITHUB_REF_NAME"
      - uses: dtolnay/rust-toolchain@1.95.0
      # The oldest Python that the wheel is for.
      - if: runner.os == 'Linux'
        run: echo /opt/python/cp310-cp310/bin >>"$GITHUB_PATH"
      - run: deploy/release/build
      - run: deploy/release/try-wheel dist/*.whl
      - uses: actions/upload-artifact@v5
        with: {name: "${{ matrix.name }}", path: dist}

  image:
    needs: build
    runs-on: ubuntu-24.04
    permissions: {contents: read, packages: write}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v6
        with: {pattern: linux-*}
      - run: |
          for folder in linux-*; do tar -xzf "$folder"/*.tar.gz -C "$folder"; done
          deploy/release/image clarigate amd64=linux-amd64/clarigate arm64=linux-arm64/clarigate
          podman run --rm --read-only --cap-drop all localhost/clarigate demo
      - env:
          TOKEN: ${{ github.token }}
        run: |
          buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$TOKEN"
          buildah manifest push --all clarigate "docker://ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"

  publish:
    needs: image
    runs-on: ubuntu-24.04
    environment: pypi
    permissions: {contents: write, id-token: write}
    steps:
      - uses: actions/download-artifact@v6
        with: {path: dist, merge-multiple: true}
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dist/* SHA256SUMS
          rm dist/*.tar.gz
      - uses: pypa/gh-action-pypi-publish@release/v1
