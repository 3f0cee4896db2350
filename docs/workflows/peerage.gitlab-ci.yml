# To comment, add a masked CI/CD variable GITLAB_TOKEN with the scope `api`.
# To have a model read the code, also add PEERAGE_MODEL and that model's key.
peerage:
  image: rust:1
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  resource_group: peerage-$CI_MERGE_REQUEST_IID
  variables:
    SOURCE: OWNER/peerage@COMMIT
    GIT_DEPTH: "0"
    GITLAB_SERVER_URL: $CI_SERVER_URL
  cache:
    key: peerage
    paths: [.peerage-bin]
  before_script:
    - export PATH="$PATH:$CI_PROJECT_DIR/.peerage-bin/${SOURCE##*@}/bin"
    # It is built outside the project, whose files could change how.
    - >-
      command -v peerage || (cd / && cargo install peerage --locked
      --git "https://github.com/${SOURCE%@*}" --rev "${SOURCE##*@}"
      --root "$CI_PROJECT_DIR/.peerage-bin/${SOURCE##*@}")
  script:
    - |
      if [ -n "${GITLAB_TOKEN:-}" ]; then
        set -- "$CI_MERGE_REQUEST_PROJECT_PATH!$CI_MERGE_REQUEST_IID" --post
      else
        echo "No comment is posted, because a job's own token may not comment and GITLAB_TOKEN is not set. The findings are in the Code Quality report."
        set -- "$CI_MERGE_REQUEST_DIFF_BASE_SHA...${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      fi
      peerage panel "$@" --format codequality > gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
