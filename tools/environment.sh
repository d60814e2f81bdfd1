# Sourced by the other tools. `prepare run` or `prepare dev` leaves an up-to-date .venv at $venv.

root=$(CDPATH= cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv
# Or every command would compile the checkout's sources anew, which takes longer than most commands do.
unset PYTHONDONTWRITEBYTECODE

prepare() {
  local inputs stamp=$venv/installed-from installed= python
  inputs=$root$'\n'$(<"$root/pyproject.toml")$'\n'$(<"$root/constraints.txt")
  if [[ -x $venv/bin/python && -f $stamp ]]; then
    installed=$(<"$stamp")
  fi
  if [[ $installed == "$1"$'\n'"$inputs" || $installed == dev$'\n'"$inputs" ]]; then
    return
  fi
  for python in python3.11 python3 python; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      "$python" -I "$root/tools/bootstrap.py" "$1" "$inputs" >&2 </dev/null
      return
    fi
  done
  echo "setup-failed: Python 3.11 or newer was not found on PATH: install it and try again." >&2
  return 3
}
