#!/usr/bin/env bash
# ./run.sh [ARGUMENTS]       installs Sayso if needed, then runs `sayso ARGUMENTS`
# ./run.sh test [ARGUMENTS]  runs `pytest ARGUMENTS`
set -euo pipefail

script=${BASH_SOURCE[0]}
if [[ -L $script ]]; then script=$(readlink -f "$script"); fi
root=$(CDPATH='' cd -- "$(dirname -- "$script")" && pwd)

find_python() {
  for name in ${PYTHON:+"$PYTHON"} python3 python3.14 python3.13 python3.12 python3.11 python; do
    if "$name" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  echo "Sayso needs Python 3.11 or newer. Install it, or name it in the variable PYTHON." >&2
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
