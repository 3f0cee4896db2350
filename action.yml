name: peerage panel
description: Keeps one advisory review comment on a pull request. It never approves or merges.
branding:
  icon: eye
  color: gray-dark

inputs:
  model:
    description: >-
      PROVIDER/NAME, with the provider's key in the step's env.
      Without one, only the checks run and no code leaves the runner.
  fast-model:
    description: A cheaper model for the simpler lenses.
  model-url:
    description: The address of a compatible server.
  budget:
    description: The most tokens to spend on one run, or `none`. The default is 1000000. A review that needs more is incomplete.
  only:
    description: Use only these lenses, separated by commas.
  skip:
    description: Leave out these lenses, separated by commas.
  sarif:
    description: Linters' reports in SARIF, one path a line. Their results on changed lines join the review.
  coverage:
    description: LCOV or Cobertura reports of the pull request's head, one path a line.
  fail-on:
    description: Fail the job on findings, `must` or `any`. By default only an incomplete review fails it.
  inline:
    description: With `true`, each new finding is also posted on its line, in a review that has no verdict.
  answer:
    description: With `true`, it answers the commands and replies that are waiting, and reviews only if they call for that.
  pull-request:
    description: The pull request's number.
    default: ${{ github.event.pull_request.number || github.event.issue.number }}
  token:
    description: Reads the repository and writes the comment.
    default: ${{ github.token }}

# No expression appears inside a script: values reach the shell as variables, and so stay data.
runs:
  using: composite
  steps:
    # GitHub lets a run that a comment or another workflow has started read the cache, but not write it.
    - id: cache
      name: Find out whether this run may save to the cache
      shell: bash
      run: |
        case $GITHUB_EVENT_NAME in
          pull_request | push | schedule | workflow_dispatch) echo "writable=true" >>"$GITHUB_OUTPUT" ;;
        esac

    # Elsewhere than on github.com, the action's name may be somebody else's repository.
    - id: release
      name: Download peerage, if this version of it was released
      if: github.server_url == 'https://github.com'
      shell: bash
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
        REF: ${{ github.action_ref }}
      run: |
        tag=v$(sed -n 's/^version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        archive=peerage-$(tr '[:upper:]' '[:lower:]' <<<"$RUNNER_OS-$RUNNER_ARCH").tar.gz
        mkdir -p "$RUNNER_TEMP/peerage/bin" && cd "$RUNNER_TEMP/peerage"
        fetch() { curl --fail --silent --location --retry 2 --max-time 120 --remote-name "$RELEASES/$tag/$1"; }
        if ! { fetch COMMIT && [[ $REF == "$tag" || $REF == "$(<COMMIT)" ]] && fetch SHA256SUMS && fetch "$archive"; }; then
          echo "There is no released binary for this version and runner, so it is built from source."
          exit 0
        fi
        sum=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$archive")
        if ! grep -qxF "${sum%% *}  $archive" SHA256SUMS; then
          echo "::error::$archive does not match its checksum, and was not run"
          exit 1
        fi
        tar -xzf "$archive" -C bin
        # A runner whose C library is too old builds its own.
        if bin/peerage --version; then echo "found=true" >>"$GITHUB_OUTPUT"; fi

    - id: source
      name: Identify peerage's source
      if: steps.release.outputs.found != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort |
          git hash-object --no-filters --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"

    - id: binary
      name: Restore peerage
      if: steps.release.outputs.found != 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/peerage/bin
        key: peerage-bin-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}

    # Cargo and rustup look for their settings from the current folder upwards. The action's folder
    # is outside the workspace, so nothing of the reviewed repository reaches this build.
    - name: Build peerage
      if: steps.release.outputs.found != 'true' && steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        present=$(rustc --version | cut -d ' ' -f 2) || present=0
        if ! printf '%s\n' "$needed" "$present" | sort --version-sort --check=quiet; then
          rustup toolchain install "$needed" --profile minimal --no-self-update
          export RUSTUP_TOOLCHAIN=$needed
        fi
        cargo install --locked --force --path . --root "$RUNNER_TEMP/peerage" \
          --target-dir "$RUNNER_TEMP/peerage/target"

    - name: Save peerage
      if: >-
        steps.cache.outputs.writable == 'true' &&
        steps.release.outputs.found != 'true' && steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/peerage/bin
        key: ${{ steps.binary.outputs.cache-primary-key }}

    # A cache entry cannot be replaced, so each run saves its own and the next takes the latest.
    - id: answers
      name: Restore the model's answers
      if: inputs.model != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/peerage/cache/peerage/store
        key: peerage-answers-${{ inputs.pull-request }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: peerage-answers-${{ inputs.pull-request }}-

    - id: review
      name: Review
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        PEERAGE_MODEL: ${{ inputs.model }}
        PEERAGE_FAST_MODEL: ${{ inputs.fast-model }}
        PEERAGE_MODEL_URL: ${{ inputs.model-url }}
        PULL_REQUEST: ${{ inputs.pull-request }}
        BUDGET: ${{ inputs.budget }}
        ONLY: ${{ inputs.only }}
        SKIP: ${{ inputs.skip }}
        SARIF: ${{ inputs.sarif }}
        COVERAGE: ${{ inputs.coverage }}
        FAIL_ON: ${{ inputs.fail-on }}
        INLINE: ${{ inputs.inline }}
        ANSWER: ${{ inputs.answer }}
      run: |
        : "${PULL_REQUEST:?this event names no pull request; set the input pull-request}"
        export XDG_CACHE_HOME=$RUNNER_TEMP/peerage/cache
        mkdir -p "$XDG_CACHE_HOME/peerage/store"
        flags=()
        if [[ ${INLINE-} == true ]]; then flags+=(--inline); fi
        # A run for a comment is not the pull request's check, and --fail-on would have it review.
        if [[ ${ANSWER-} == true ]]; then flags+=(--answer) && FAIL_ON=""; fi
        while read -r file; do flags+=(${file:+"--sarif=$file"}); done <<<"${SARIF-}"
        while read -r file; do flags+=(${file:+"--coverage=$file"}); done <<<"${COVERAGE-}"
        "$RUNNER_TEMP/peerage/bin/peerage" panel "$GITHUB_REPOSITORY#$PULL_REQUEST" --post \
          ${BUDGET:+"--budget=$BUDGET"} ${FAIL_ON:+"--fail-on=$FAIL_ON"} \
          ${ONLY:+"--only=${ONLY// /}"} ${SKIP:+"--skip=${SKIP// /}"} ${flags[@]+"${flags[@]}"}

    # Also after a failure or a cancellation: those answers have been paid for.
    - name: Save the model's answers
      if: always() && steps.cache.outputs.writable == 'true' && steps.answers.outcome == 'success'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/peerage/cache/peerage/store
        key: ${{ steps.answers.outputs.cache-primary-key }}
