#!/usr/bin/env bash
# A whole conversation: the official Python SDK, through Clarigate, to SmolLM2 under llama.cpp.
# Needs python3, curl, micromamba and cargo. The first run installs the rest into MODEL_DIR.
#   MODEL_DIR  default: target/tools/real-model
#   CLARIGATE  a built binary; default: a debug build, made now
#   THREADS    the model's CPU threads; default: 1
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
store=${MODEL_DIR:-$root/target/tools/real-model}
llama=$store/env/bin/llama-server
weights=$store/smollm2-360m-q8_0.gguf
python=$store/venv/bin/python

install() {
  mkdir -p "$store"
  if [ ! -x "$llama" ]; then
    echo "Installing llama.cpp" >&2
    micromamba create --yes --quiet --prefix "$(cd "$store" && pwd)/env" --channel conda-forge 'llama.cpp=9222=cpu*'
  fi
  [ -x "$python" ] || python3 -m venv "$store/venv"
  "$python" -m pip install --quiet --disable-pip-version-check --requirement "$here/requirements.txt"
  if [ ! -f "$weights" ]; then
    echo "Downloading and converting the model (about 700 MB)" >&2
    "$python" "$here/convert.py" "$weights"
  fi
  if [ -z "${CLARIGATE:-}" ]; then
    cargo build --quiet --manifest-path "$root/Cargo.toml" --target-dir "$root/target"
    CLARIGATE=$root/target/debug/clarigate
  fi
}

# start NAME PROBE COMMAND...: runs a server, and waits until PROBE answers.
start() {
  local name=$1 probe=$2
  shift 2
  "$@" >"$scratch/$name.log" 2>&1 &
  servers+=($!)
  for _ in {1..600}; do
    curl --silent --fail --noproxy '*' --output /dev/null "$probe" && return
    kill -0 $! 2>/dev/null || break
    sleep 0.2
  done
  echo "$name did not start:" >&2
  tail -n 20 "$scratch/$name.log" >&2
  exit 1
}

stop() {
  for pid in ${servers[@]+"${servers[@]}"}; do kill "$pid" 2>/dev/null || true; done
  wait
  rm -rf "$scratch"
}

install
scratch=$(mktemp -d)
servers=()
trap stop EXIT

read -r model_port gate_port admin_port < <("$python" -c '
import socket
free = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(each.getsockname()[1] for each in free))')

start llama.cpp "http://127.0.0.1:$model_port/health" \
  "$llama" --model "$weights" --alias smollm2 --jinja --chat-template-file "$here/chat-template.jinja" \
  --host 127.0.0.1 --port "$model_port" --threads "${THREADS:-1}" --ctx-size 4096 --parallel 1 \
  --cache-ram 256 --offline --no-ui
start clarigate "http://127.0.0.1:$admin_port/readyz" \
  "$CLARIGATE" serve --upstream "http://127.0.0.1:$model_port/v1" --contracts "$root/config/contracts" \
  --listen "127.0.0.1:$gate_port" --admin-listen "127.0.0.1:$admin_port" --data-dir "$scratch/data"

"$python" -u "$here/conversation.py" "http://127.0.0.1:$model_port/v1" "http://127.0.0.1:$gate_port/v1"
