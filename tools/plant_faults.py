"""How many planted faults a verdict finds: `tools/plant_faults.py COUNT SEED FOLDER...`

Give it extensions that pass `verify --explore` in Chromium. Each fault goes into a copy of one, at the start of a
function. The extension is chosen at random, and then the function.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from manifest_adapters.firefox.imports.syntax import Script
from orchestrator.build.builder import Builder
from orchestrator.build.functions import authors_functions
from orchestrator.build.script_functions import FUNCTIONS

# A TypeError, which unlike an undefined name is not always taken to be the extension's own.
FAULT = b"(void 0).plantedFault"
_PROGRAM = Path(sys.executable).with_name("orchestrator")


def functions_of(folder: Path) -> list[tuple[Path, int]]:
    """Each as its script, and its place among that script's functions."""
    with closing(Builder(folder, {})) as builder:
        build = builder.build("chromium", True)
        scripts = {} if build.is_compiled else authors_functions(build)
        return [(Path(build.source.prefix, name), index) for name, own in scripts.items() for index in range(len(own))]


def plant(file: Path, index: int) -> int:
    """Return the fault's line."""
    script = Script(file.read_bytes())
    body, source = script.find(FUNCTIONS)[index].child_by_field_name("body"), script.source
    assert body is not None
    start, end = body.start_byte, body.end_byte
    is_block = body.type == "statement_block"
    planted = b"{%s;%s" % (FAULT, source[start + 1 : end]) if is_block else b"(%s, %s)" % (FAULT, source[start:end])
    file.write_bytes(source[:start] + planted + source[end:])
    return source.count(b"\n", 0, start) + 1


def outcomes(copies: list[Path], *flags: str) -> list[str]:
    """In Chromium, where they were known to pass."""
    command: list[str | Path] = [_PROGRAM, "verify", *copies, "--engine", "chromium", "--json", *flags]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    return [row["verdict"] for row in report["extensions"]]


def main(count: int, seed: int, folders: list[Path]) -> None:
    chance = random.Random(seed)
    functions = {folder: found for folder in sorted(folders) if (found := functions_of(folder))}
    chosen: dict[tuple[Path, Path, int], None] = {}
    while len(chosen) < min(count, sum(map(len, functions.values()))):
        folder = chance.choice(list(functions))
        chosen[folder, *chance.choice(functions[folder])] = None
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(shutil.copytree(folder, Path(scratch, str(n)))) for n, (folder, _, _) in enumerate(chosen)]
        lines = [plant(copy / file, index) for copy, (_, file, index) in zip(copies, chosen, strict=True)]
        plain, explored = outcomes(copies), outcomes(copies, "--explore")
    for (folder, file, _), line, *verdicts in zip(chosen, lines, plain, explored, strict=True):
        print(*(f"{verdict:9}" for verdict in verdicts), f"{folder / file}:{line}")
    for name, verdicts in (("verify", plain), ("verify --explore", explored)):
        print(f"{name}: {verdicts.count('FAIL')} FAIL and {verdicts.count('UNJUDGED')} UNJUDGED, of {len(verdicts)}")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(int(sys.argv[1]), int(sys.argv[2]), [Path(word) for word in sys.argv[3:]])
