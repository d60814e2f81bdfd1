#!/bin/sh
# Playwright starts this in a process group of its own. The reaper learns of that group before Chromium writes a file.
: >"$ORCHESTRATOR_GROUPS/$$" || exit 1
exec "$ORCHESTRATOR_PYTHON" -I -S "${0%/*}/hand_over.py" "$ORCHESTRATOR_SOCKET" "$ORCHESTRATOR_PROGRAM" "$@"
