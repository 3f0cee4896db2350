# For the pre-commit framework. Both run the peerage on your PATH; `args` replaces the flags.
- id: peerage-staged
  name: peerage (staged changes)
  entry: peerage hook pre-commit
  args: [--model=none, --fail-on=must, "--only=secrets,security,bugs,rules"]
  language: system
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: 3.2.0
- id: peerage-push
  name: peerage (unpushed commits)
  entry: peerage hook pre-push
  args: [--model=none, --fail-on=must, --skip=description]
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: 3.2.0
