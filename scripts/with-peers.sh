#!/usr/bin/env bash
# Runs a command with BENCH_PEERS naming a folder that holds open-code-review and pr-agent, which
# are installed there the first time. It needs npm, and Python 3.12 or micromamba.
set -euo pipefail

export BENCH_PEERS=${BENCH_PEERS:-$(realpath -m "$(dirname "$0")/../target/peers")}
mkdir -p "$BENCH_PEERS"

if [[ ! -x $BENCH_PEERS/opencodereview ]]; then
  npm install --silent --ignore-scripts --prefix "$BENCH_PEERS" @alibaba-group/open-code-review@1.12.4
  # The program itself: starting Node in front of it would count against it.
  ln -sf "$BENCH_PEERS"/node_modules/@alibaba-group/ocr-*/bin/opencodereview "$BENCH_PEERS"
fi

python=$BENCH_PEERS/python
if [[ ! -x $python/bin/pr-agent ]]; then
  python3.12 -m venv "$python" 2>/dev/null ||
    micromamba create --quiet --yes --prefix "$python" --channel conda-forge python=3.12 pip
  "$python/bin/python" -m pip install --quiet pr-agent==0.49.0
fi

exec "$@"
