# Follows the workflow named peerage, for the pull requests on which that one could not comment.
# It has your secrets and a token that can write: never add a step that checks out or runs their code.
name: peerage for forks
on:
  workflow_run:
    workflows: [peerage]
    types: [completed]
permissions:
  contents: read
  issues: read
  pull-requests: write
concurrency:
  group: peerage-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}
  cancel-in-progress: true
jobs:
  panel:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion) &&
      (github.event.workflow_run.head_repository.id != github.event.repository.id ||
       github.event.workflow_run.actor.login == 'dependabot[bot]')
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # The event names no pull request for a fork, and an artifact from the first run could lie.
      - id: find
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
          COMMIT: ${{ github.event.workflow_run.head_sha }}
        run: |
          number=$(gh api --method GET "repos/$GITHUB_REPOSITORY/pulls" --raw-field "head=$BRANCH" \
            --jq 'first(.[] | select(.head.sha == env.COMMIT) | .number)')
          echo "number=$number" >>"$GITHUB_OUTPUT"
      - if: steps.find.outputs.number != ''
        uses: OWNER/peerage@COMMIT
        with:
          pull-request: ${{ steps.find.outputs.number }}
          model: anthropic/claude-sonnet-5-6
          budget: 500000
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
