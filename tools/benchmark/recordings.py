"""A large recording, and what it costs to load."""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path

_SCRIPT = 'function f(a){return a.map((b)=>`"${b}" \U0001f600`).join("\\n")}\n' * 400
_HEADERS = [{"name": f"x-header-{number}", "value": "a value of a usual length"} for number in range(15)]
_LOADS = {
    "ours": "from orchestrator.harness.network.recordings.recording import load_recording; load_recording(path)",
    "json": "import json; json.loads(path.read_bytes())",
}
_MEASURED = """
import pathlib, resource, sys, time
path, began = pathlib.Path(sys.argv[1]), time.perf_counter()
{}
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
_UNITS_IN_A_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e3


def write_recording(path: Path, megabytes: int) -> None:
    """Scripts, pictures and small API answers in turn, as a browser exports them."""
    picture = {"mimeType": "image/png", "encoding": "base64", "text": base64.b64encode(os.urandom(20_000)).decode()}
    contents = [{"mimeType": "text/javascript", "text": _SCRIPT}, picture, {"mimeType": "text/json", "text": "{}"}]
    with path.open("wb") as file:
        file.write(b'{"log": {"entries": [')
        number = 0
        while file.tell() < megabytes * 1e6:
            request = {"method": "GET", "url": f"https://shop.test/{number}?v=1", "headers": _HEADERS}
            response = {"status": 200, "headers": _HEADERS, "content": contents[number % len(contents)]}
            entry = json.dumps({"request": request, "response": response}, ensure_ascii=False)
            file.write(f"{',' if number else ''}{entry}".encode())
            number += 1
        file.write(b"]}}")


def loading(path: Path, how: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of a process that does nothing else."""
    command = [sys.executable, "-c", _MEASURED.format(_LOADS[how]), str(path)]
    seconds, peak = map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
    return seconds, peak / _UNITS_IN_A_MEGABYTE
