"""Names and paths that are safe on any disk and in any shell, whatever the manifest says."""

import os
import re
import shlex
import unicodedata
from pathlib import Path

from orchestrator.build.package import Build

_LONGEST_PART = 60


def zip_name(name: str | None, version: object, kind: str) -> str:
    parts = (_plain(name or "", "[a-z0-9]") or "extension", _plain(version, r"[a-z0-9]|(?<=\w)\.(?=\w)"), kind)
    return f"{'-'.join(filter(None, parts))}.zip"


def package_name(build: Build) -> str:
    return zip_name(build.name, build.manifest.get("version"), build.family)


def quoted(path: Path) -> str:
    """One word for a shell, on one line."""
    if str(path).isprintable():
        return shlex.quote(str(path))
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b"\\'" else f"\\{byte:03o}" for byte in os.fsencode(path))
    return f"$'{''.join(escaped)}'"


def _plain(text: object, kept: str) -> str:
    if not isinstance(text, str):
        return ""
    letters = "".join(one for one in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(one))
    return "-".join(re.findall(f"(?:{kept})+", letters, re.ASCII))[:_LONGEST_PART].rstrip("-.")
