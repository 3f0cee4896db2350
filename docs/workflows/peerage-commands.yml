# Answers /peerage commands, and replies in peerage's threads. peerage checks who may give them.
# It has your secrets and a token that can write: never add a step that checks out or runs the pull request's code.
name: peerage commands
on:
  issue_comment:
    types: [created, deleted]
  pull_request_review_comment:
    types: [created, deleted]
permissions:
  contents: read
  issues: read
  pull-requests: write
jobs:
  answer:
    # A comment in a thread of a fork's pull request gets no token that could answer it.
    if: >-
      github.event.comment.user.type != 'Bot' &&
      (contains(github.event.comment.body, '/peerage') || github.event.comment.in_reply_to_id) &&
      (github.event.issue.pull_request && github.event.issue.state == 'open' ||
       github.event.pull_request.head.repo.id == github.event.repository.id && github.event.pull_request.state == 'open')
    # One run at a time, and each answers all that is waiting.
    concurrency:
      group: peerage-commands-${{ github.event.pull_request.number || github.event.issue.number }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: OWNER/peerage@COMMIT
        with:
          answer: true
          # Keep the rest as it is in peerage.yml.
          inline: false
        #   model: anthropic/claude-sonnet-5-6
        # env:
        #   ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
