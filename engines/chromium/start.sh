#!/bin/sh
# Playwright starts this in a process group of its own. The reaper learns of that group before Chromium writes a file.
: >"$ORCHESTRATOR_GROUPS/$$" || exit 1
exec "$ORCHESTRATOR_PROGRAM" "$@"
