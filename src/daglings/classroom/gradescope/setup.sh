#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
root=${AUTOGRADER_ROOT:-/autograder}
cd "$root/source"

if ! command -v uv >/dev/null; then
    apt-get update
    apt-get install --yes python3-venv
    python3 -m venv "$root/installer"
    "$root/installer/bin/pip" install uv
    PATH=$root/installer/bin:$PATH
fi
# Ubuntu 22.04's own Python is too old, so uv fetches this one there.
uv venv --python "$(cat python-version)" "$root/venv"
uv pip install --python "$root/venv/bin/python" --compile-bytecode --constraints pins.txt ./package
