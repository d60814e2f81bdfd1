"""The second half of tools/run: gets the browsers that the command needs, then becomes `orchestrator`."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from engines import discover
from engines.errors import MissingProgram
from engines.families import Family

ORCHESTRATOR = Path(sys.executable).with_name("orchestrator")
BROWSER_COMMANDS = ("verify", "firefox", "dev", "serve")


def engines_needed(arguments: Sequence[str], env: Mapping[str, str]) -> list[Family]:
    words = [word for argument in arguments for word in _split_engine_option(argument)]
    previous_words = ["", *words]
    pairs = list(zip(previous_words, words, strict=False))
    command = next((word for previous, word in pairs if not word.startswith("-") and previous != "-C"), "")
    if {"--help", "-h"}.intersection(words) or not (command in BROWSER_COMMANDS or command.startswith("preview-")):
        return []
    chosen = dict(pairs).get("--engine") or env.get("ORCHESTRATOR_ENGINE") or "both"
    if command == "firefox":
        chosen = "firefox"
    return [engine for engine in discover.NEEDED_FOR if chosen in (engine, "both")]


def setups_needed(engines: Sequence[Family], env: Mapping[str, str]) -> list[list[str]]:
    setups = []
    for engine in engines:
        missing = [name for name in discover.NEEDED_FOR[engine] if _is_missing(name, env)]
        if any(env.get(discover.PROGRAMS[name].variable) for name in missing):
            # The user's own setting is wrong, and the command itself will say so.
            return []
        if missing:
            setups.append(["setup", "--engine", engine, *(["--system"] if engine in missing else [])])
    return setups


def _split_engine_option(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--engine=") else [argument]


def _is_missing(name: discover.Program, env: Mapping[str, str]) -> bool:
    try:
        program = discover.find(name, env)
    except MissingProgram:
        return True
    return discover.is_snap(program) and not env.get(discover.PROGRAMS[name].variable)


def main(arguments: Sequence[str]) -> None:
    for setup in setups_needed(engines_needed(arguments, os.environ), os.environ):
        with_sudo = "--system" in setup and os.geteuid() != 0 and discover.which("apt-get", os.environ)
        warning = ", which uses sudo to install system packages" if with_sudo else ""
        print(f"A program is missing: running `orchestrator {' '.join(setup)}`{warning}.", file=sys.stderr, flush=True)
        # After a failure the command still runs, to give its own verdict, JSON and exit status.
        subprocess.run([ORCHESTRATOR, *setup], stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False)
    os.execv(ORCHESTRATOR, [str(ORCHESTRATOR), *arguments])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
