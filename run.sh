#!/usr/bin/env bash
# ./run.sh [ARGUMENTS]       installs Sayso if needed, then runs `sayso ARGUMENTS`
# ./run.sh test [ARGUMENTS]  runs `pytest ARGUMENTS`
set -euo pipefail

script=${BASH_SOURCE[0]}
if [[ -L $script ]]; then script=$(readlink -f "$script"); fi
root=$(CDPATH='' cd -- "$(dirname -- "$script")" && pwd)

find_python() {
  wanted=$(<"$root/.python-version")
  export PYENV_VERSION=$wanted  # pyenv reads that file only inside the checkout
  tell='import sys; sys.version.startswith(sys.argv[1] + ".") and print(sys.executable)'
  for name in ${PYTHON:+"$PYTHON"} "python$wanted" python3 python; do
    "$name" -I -c "$tell" "$wanted" 2>/dev/null | grep . && return
  done
  echo "Sayso needs Python $wanted. Install it, or name it in the variable PYTHON." >&2
  return 1
}
python=$(find_python)

if [[ ${1-} == test ]]; then
  "$python" -I "$root/bootstrap.py" dev
  cd "$root"
  exec .venv/bin/python -m pytest "${@:2}"
fi
"$python" -I "$root/bootstrap.py"
# -P keeps Python files in the working directory from standing in for Sayso's own.
exec "$root/.venv/bin/python" -P -m agent "$@"
