#!/usr/bin/env bash
# Runs whole reviews, with default flags, through a real llama-server and a real Ollama,
# and checks that a cut-off answer and an overflow are reported.
#
# Usage: scripts/local-servers.sh MODEL.gguf
# Needs: llama-server, llama-quantize, ollama, git, curl and jq.
# The model is a tiny ChatML one of the llama architecture, such as SmolLM2-135M-Instruct.
# PEERAGE names the binary (default: a debug build), PORT the port, THREADS the servers' threads.
set -euo pipefail

model=$(realpath "${1:?usage: scripts/local-servers.sh MODEL.gguf}")
project=$(realpath "$(dirname "$0")/..")
[[ -n ${PEERAGE:-} ]] || cargo build --quiet --manifest-path "$project/Cargo.toml"
peerage=$(realpath "${PEERAGE:-$project/target/debug/peerage}")
port=${PORT:-18471} threads=${THREADS:-1} server='' failures=0
url=http://127.0.0.1:$port
work=$(mktemp -d)
trap 'stop; rm -rf "$work"' EXIT
cd "$work"

# No key, token or setting of the user's reaches anything that runs here.
isolated=(env -i PATH="$PATH" HOME="$work" OLLAMA_HOST="$url" OLLAMA_NO_CLOUD=1)

stop() {
  if [[ -n $server ]] && kill "$server"; then wait "$server" || true; fi
  server=
}

serve() {
  stop
  "${isolated[@]}" "$@" >server.log 2>&1 &
  server=$!
  curl --silent --fail --noproxy '*' --output /dev/null --retry 60 --retry-delay 1 \
    --retry-all-errors "$url/v1/models" || { cat server.log; exit 1; }
}

# expect NAME ACTUAL EXPECTED
expect() {
  if [[ $2 == "$3" ]]; then
    echo "ok      $1"
  else
    echo "FAILED  $1: $2, not $3"
    failures=$((failures + 1))
  fi
}

# review NAME MODEL URL EXIT JQ_TEST
review() {
  local status=0
  # A new home has no stored answers.
  "${isolated[@]}" HOME="$(mktemp -d -p "$work")" "$peerage" -C repo review main...HEAD \
    --model "$2" --model-url "$3" --format json >report.json 2>progress.log || status=$?
  expect "$1" "exit $status, $(jq "$5" report.json)" "exit $4, true"
  jq --raw-output '"        \(first(.lenses[] | select(.model == "failed").reason) // .usage)"' report.json
  [[ -s report.json ]] || cat progress.log
}

# through_llama NAME EXIT JQ_TEST GGUF TEMPLATE
through_llama() {
  serve llama-server --model "$4" --chat-template "$5" --host 127.0.0.1 --port "$port" \
    --parallel 1 --threads "$threads" --temp 0 "${@:6}"
  review "Chat Completions: $1" openai/x "$url/v1" "$2" "$3"
  review "Responses: $1" openai/x "$url/v1/responses" "$2" "$3"
  review "Messages: $1" anthropic/x "$url/v1" "$2" "$3"
}

# through_ollama NAME EXIT JQ_TEST GGUF TEMPLATE
through_ollama() {
  serve ollama serve
  printf '%s\n' "FROM ./$4" "TEMPLATE \"\"\"$5\"\"\"" "PARAMETER num_thread $threads" \
    'PARAMETER temperature 0' 'PARAMETER repeat_penalty 1' >Modelfile
  "${isolated[@]}" ollama create x >create.log 2>&1 || { cat create.log; exit 1; }
  review "Ollama: $1" ollama/x "$url" "$2" "$3"
}

commit() {
  printf 'def mean(values):\n    return sum(values) / %s\n' "$2" >repo/stats.py
  "${git[@]}" add --all
  "${git[@]}" commit --quiet --message "$1"
}

git=("${isolated[@]}" git -C repo -c user.name=Test -c user.email=test@example.invalid)
mkdir repo
echo 'A sample may hold one value.' >repo/NOTES
"${git[@]}" init --quiet --initial-branch=main
commit "Add the mean" "len(values)"
"${git[@]}" switch --quiet --create topic
commit "Change the divisor" "(len(values) - 1)"

# Ollama takes its context from the request, so only a model's own limit makes it narrow.
quantize() { llama-quantize "${@:2}" "$model" "$1" Q8_0 "$threads" >quantize.log 2>&1; }
quantize wide.gguf
quantize narrow.gguf --override-kv llama.context_length=int:256

# The model cannot review, so its template shows it an answer to copy. The last cue that the prompt
# holds chooses the answer, and the finding's cue is there only if the look-up was served.
rest='"praise":[],"obstacles":[],"category":null,"splits":[],"mechanical":false}'
cues=('You are the investigator' 'may hold one value' 'line-by-line reader' 'You edit a code review')
answers=(
  '{"lookups":[{"kind":"read","target":"NOTES","from_line":null,"to_line":null}],"findings":[],'"$rest"
  '{"lookups":[],"findings":[{"rule":"off-by-one","path":"stats.py","line":2,"side":"new","quote":"len(values) - 1","also":[],"title":"Wrong divisor","body":"It is too small.","why":"One value fails.","fix":"Undo it.","replacement":null,"citation":null,"marker":null,"pre_existing":false,"class":"must","severity":"high","confidence":95}],'"$rest"
  '{"lookups":[],"findings":[],'"$rest"
  '{"lookups":[],"rulings":[{"candidate":1,"evidence":"See line 2.","verdict":"confirmed","same_as":null,"severity":"high","confidence":95,"is_defect":true,"would_act":90,"why":null,"fix":null,"body":null}],"summary":null}'
)
jinja='{% set prompt = messages | map(attribute="content") | join %}{% set it = namespace(answer="") %}'
# shellcheck disable=SC2016 # These are Go's variables.
go='{{ $answer := "" }}'
for i in "${!cues[@]}"; do
  jinja+="{% if '${cues[i]}' in prompt %}{% set it.answer = '${answers[i]}' %}{% endif %}"
  # Go's templates cannot search a text, so this compares at each offset.
  go+="{{ range len .Prompt }}{{ if eq (printf \"%.${#cues[i]}s\" (slice \$.Prompt .)) \"${cues[i]}\" }}"
  go+="{{ \$answer = \`${answers[i]}\` }}{{ end }}{{ end }}"
done

# chat PROMPT ANSWER: only the start of the prompt is kept, to save time.
chat() {
  printf '<|im_start|>user\n%s<|im_end|>\n' "$1"
  printf '<|im_start|>assistant\n%s<|im_end|>\n<|im_start|>user\nRepeat that.<|im_end|>\n' "$2" "$2"
  printf '<|im_start|>assistant\n'
}
jinja+="$(chat '{{ prompt[:300] }}' '{{ it.answer }}'){{ '\\n' }}"
go+="$(chat '{{ slice .Prompt 0 300 }}' "{{ \$answer }}")"$'\n'

# An estimate would count the whole of each prompt, which is over 2,000 tokens.
whole='.complete and any(.findings[]; .title == "Wrong divisor" and .verified)
  and (.usage | .requests >= 4 and 0 < .input_tokens and .input_tokens < 2000 and .output_tokens > 0)'
through_llama "a whole review" 0 "$whole and .usage.cached_tokens > 0" wide.gguf "$jinja"
through_ollama "a whole review" 0 "$whole" wide.gguf "$go"
expect "Ollama: the model is loaded once" "$(grep -c 'runner.* --model ' server.log)" 1
expect "Ollama: thinking is refused once" "$(grep -c '| 400 |.*/api/chat' server.log)" 1

failed_with() {
  echo "(.complete | not) and any(.lenses[]; .model == \"failed\" and (.reason | contains(\"$1\")))"
}

# This fills all but the end of the window, so that every answer is cut off at once. Over
# Responses, llama-server ignores the schema and hides the cut, so a grammar begins endless JSON.
filler=$(printf ' and%.0s' {1..240})
through_llama "a cut-off answer" 3 "$(failed_with "cut off")" narrow.gguf \
  "$filler{{ messages[-1].content[:9] }}" --grammar 'root ::= "{\"a\":" root'
through_ollama "a cut-off answer" 3 "$(failed_with "cut off")" narrow.gguf \
  "$filler{{ slice .Prompt 0 9 }}"

through_llama "an overflow" 3 "$(failed_with context)" narrow.gguf chatml
through_ollama "an overflow" 3 "$(failed_with context)" narrow.gguf '{{ .Prompt }}'

exit $((failures > 0))
