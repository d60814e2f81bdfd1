"""A hash of the files that can bear on a run.

Logs, reports and screenshots get saved into an extension's folder. They are no reason to reload it,
or to doubt a verdict.
"""

import hashlib
import re
from pathlib import PurePosixPath

from manifest_adapters.records import MANIFEST_FILE, Files

_CODE = (".js", ".mjs", ".cjs", ".html", ".htm", ".xhtml", ".css", ".wasm")
# As in `language + ".json"`, which may name any file of that kind.
_COMPUTED_SUFFIX = re.compile(rb"""["'`}*](\.\w+)["'`]""")


def essence_of(files: Files) -> str:
    """All code counts. Another file counts when some code mentions its name, its top folder or just its suffix."""
    is_code = {name: name == MANIFEST_FILE or name.lower().endswith(_CODE) for name in files}
    unmentioned = {name.partition("/")[0] for name in files if not is_code[name]} - {"_locales"}
    suffixes: set[str] = set()
    whole = hashlib.sha256()

    def take(name: str) -> bytes:
        content = files[name]
        whole.update(name.encode() + b"\0" + hashlib.sha256(content).digest())
        return content

    for name in filter(is_code.get, files):
        code = take(name)
        unmentioned = {top for top in unmentioned if top.encode() not in code}
        suffixes.update(suffix.decode() for suffix in _COMPUTED_SUFFIX.findall(code))
    for name in files:
        if not is_code[name] and (name.partition("/")[0] not in unmentioned or PurePosixPath(name).suffix in suffixes):
            take(name)
    return whole.hexdigest()
