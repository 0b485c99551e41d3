#!/usr/bin/env bash
# Runs the main job on the oldest stated Python, with the lowest stated version of each dependency.
# It needs micromamba, or else uv and that Python on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."

oldest="$(sed -n 's/^requires-python = ">=\(.*\)"$/\1/p' pyproject.toml)"
environment="$PWD/.venv-lowest"
rm -rf "$environment" # what is installed already would pass for the lowest version
export PATH="$environment/bin:$PATH"
if command -v micromamba >/dev/null; then
  micromamba create -y -q -p "$environment" -c conda-forge "python=$oldest" uv >/dev/null
else
  uv venv --quiet --python "$oldest" "$environment"
fi
uv pip install --quiet --python "$environment/bin/python" --resolution lowest-direct --editable .
uv pip install --quiet --python "$environment/bin/python" hypothesis pytest
unset PYTHONDONTWRITEBYTECODE
python -m pytest --quiet -p no:cacheprovider --disable-warnings tests/test_main_job.py
