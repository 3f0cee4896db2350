# Pushing the tag vVERSION publishes the binaries. action.yml relies on the names of these files.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      matrix:
        runner: [macos-15, macos-15-intel, windows-2025]
        # Ubuntu 22.04 in a container, so that the binary runs on its older C library.
        include:
          - { runner: ubuntu-24.04, container: "buildpack-deps:jammy" }
          - { runner: ubuntu-24.04-arm, container: "buildpack-deps:jammy" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install rustup, which the container lacks
        if: matrix.container
        run: |
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: rustup update --no-self-update stable
      - run: cargo build --locked --release --package peerage
      - name: Check that it is the tag's version, and that it reviews
        run: |
          test "$(target/release/peerage --version)" = "peerage ${GITHUB_REF_NAME#v}"
          target/release/peerage review --diff example/change.patch >"$RUNNER_TEMP/report"
          grep -q workflow-injection "$RUNNER_TEMP/report"
      - name: Pack
        run: |
          system=$(tr '[:upper:]' '[:lower:]' <<<"$RUNNER_OS-$RUNNER_ARCH")
          program=peerage
          if [[ $RUNNER_OS == Windows ]]; then program=peerage.exe; fi
          tar -czf "peerage-$system.tar.gz" LICENSE -C target/release "$program"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: peerage-*.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum peerage-*.tar.gz >SHA256SUMS
          echo "$GITHUB_SHA" >COMMIT
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes \
            peerage-*.tar.gz SHA256SUMS COMMIT
