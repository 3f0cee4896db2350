# Keeps one advisory comment on each pull request. It approves nothing, and runs none of its code.
name: peerage
on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review]
permissions:
  contents: read
  issues: read
  pull-requests: write
concurrency:
  group: peerage-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  panel:
    if: ${{ !github.event.pull_request.draft }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: OWNER/peerage@COMMIT
        with:
          # With true, each new finding is also posted on its line.
          inline: false
        # Only the checks run until you name a model, and add its key as a secret:
        #   model: anthropic/claude-sonnet-5-6
        # env:
        #   ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
