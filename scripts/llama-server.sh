#!/usr/bin/env bash
# Reviews a small change through a real llama-server, over the OpenAI and the Anthropic wire,
# and checks that valid answers are used and that cut-off ones and overflow are reported.
#
# Usage: scripts/llama-server.sh MODEL.gguf
# Needs: llama-server, llama-tokenize, git, curl and jq. Any chat model will do: its opinion is not tested.
# PEERAGE names the binary (default: a debug build), PORT the port, THREADS the server's threads.
set -euo pipefail

model=$(realpath "${1:?usage: scripts/llama-server.sh MODEL.gguf}")
project=$(realpath "$(dirname "$0")/..")
if [[ -z ${PEERAGE:-} ]]; then
  cargo build --quiet --manifest-path "$project/Cargo.toml"
fi
peerage=$(realpath "${PEERAGE:-$project/target/debug/peerage}")
port=${PORT:-18471}
work=$(mktemp -d)
server=
failures=0

stop() {
  if [[ -n $server ]]; then
    kill "$server" 2>/dev/null || true
    wait "$server" || true
    server=
  fi
}
trap 'stop; rm -rf "$work"' EXIT

serve() {
  stop
  llama-server --model "$model" --host 127.0.0.1 --port "$port" --parallel 1 \
    --threads "${THREADS:-1}" --temp 0 "$@" >"$work/server.log" 2>&1 &
  server=$!
  if ! curl --silent --fail --noproxy '*' --output /dev/null --retry 120 --retry-delay 1 \
    --retry-all-errors "http://127.0.0.1:$port/health"; then
    cat "$work/server.log" >&2
    exit 1
  fi
}

# Runs with an empty home, and so an empty store, and with no key or token.
isolated() {
  env -i PATH="$PATH" HOME="$(mktemp -d "$work/home.XXXXXX")" "$@"
}

review() {
  isolated "$peerage" -C "$work/repo" review main...HEAD --only bugs --format json "$@" \
    >"$work/report.json" 2>"$work/progress.log"
}

# expect CASE WIRE EXIT JQ_TEST [FLAG...]
expect() {
  local name=$1 wire=$2 expected=$3 test=$4 status=0
  shift 4
  review --model "$wire/x" --model-url "http://127.0.0.1:$port/v1" --model-timeout 2m "$@" || status=$?
  if [[ $status == "$expected" ]] && jq --exit-status "$test" "$work/report.json" >/dev/null; then
    echo "ok      $wire: $name"
  else
    echo "FAILED  $wire: $name (exit $status)"
    cat "$work/progress.log"
    jq '{usage, lens: (.lenses[] | select(.id == "bugs"))}' "$work/report.json" || true
    failures=$((failures + 1))
  fi
}

failed_with() {
  echo "(.complete | not) and any(.lenses[]; .model == \"failed\" and (.reason | contains(\"$1\")))"
}

commit() {
  printf 'def mean(values):\n    return sum(values) / %s\n' "$2" >"$work/repo/stats.py"
  isolated git -C "$work/repo" add --all
  isolated git -C "$work/repo" -c user.name=Test -c user.email=test@example.invalid commit --quiet --message "$1"
}

isolated git init --quiet --initial-branch=main "$work/repo"
commit "Add the mean" "len(values)"
isolated git -C "$work/repo" switch --quiet --create topic
commit "Change the divisor" "(len(values) - 1)"

# The host route shows the prompt and the schema that the server will get.
review --model host --exchange "$work/exchange" || [[ $? == 4 ]]
tasks=("$work"/exchange/*.task.json)

is_used='.complete and .usage.output_tokens > 0 and (.usage.estimated | not) and any(.lenses[]; .model == "ran")'

# On the OpenAI wire the server holds the model to the request's schema. A small model would fill
# its lists without end, so it is made to favour the bracket that closes them.
bracket=$(llama-tokenize --model "$model" --prompt "]" --ids --no-bos --log-disable | jq last)
serve --ctx-size 8192 --n-predict 200 --logit-bias "$bracket+100"
expect "a valid answer is used" openai 0 "$is_used"

# On the other wire the server ignores the schema, and a small model cannot follow it unaided, so
# a grammar holds it to an answer that finds nothing.
grammar=$(jq --raw-output '
  def emptiest:
    if .type == "object" then .properties | map_values(emptiest)
    else .enum[0] // ({array: [], string: "", integer: 0, number: 0, boolean: false}[.type | tostring])
    end;
  "root ::= " + (.schema | emptiest | tojson | tojson)' "${tasks[0]}")
serve --ctx-size 8192 --grammar "$grammar"
expect "a valid answer is used" anthropic 0 "$is_used"

# A request on the Anthropic wire carries its own limit, so there a budget sets a low one.
serve --ctx-size 8192 --n-predict 4 --grammar 'root ::= " and" root'
expect "a cut-off answer fails the lens" openai 3 "$(failed_with "cut off")"
budget=$(jq '(tojson | utf8bytelength) * 3 / 8 + 320 | floor' "${tasks[0]}")
expect "a cut-off answer fails the lens" anthropic 3 "$(failed_with "cut off")" --budget "$budget"

serve --ctx-size 256
for wire in openai anthropic; do
  expect "overflow fails the lens" "$wire" 3 "$(failed_with "context")"
done

exit $((failures > 0))
