"""The shares on disk: `shares/ADDRESS/ID/` among the stores. Each address has its own server, port and links."""

import json
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from engines.posix import is_locked, locked
from orchestrator.errors import Refusal
from orchestrator.share.binding import Address, Binding, address_in
from orchestrator.workspace.kept.copies import SERVER_LOCK, SHARES
from orchestrator.workspace.kept.folder import kept_folder
from orchestrator.workspace.kept.spare import update_spare
from orchestrator.workspace.state import write_private

FORMAT = 1
LIFETIME = timedelta(days=30)
PAGE = "index.html"
ID = re.compile("[0-9a-f]{32}")

_RECORD = "share.json"
_SERVER = "server.json"
_DAMAGED = (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError)


@dataclass(frozen=True)
class Share:
    id: str
    expires: datetime
    build: str
    verdict: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class ShareFolder:
    """The shares that are served at one address. Whoever changes them holds `changing`.

    The server is given no `workspace`: it deletes only what has expired, which no spare can bring back.
    """

    folder: Path
    address: Address
    workspace: Path | None = None

    @contextmanager
    def changing(self) -> Iterator[None]:
        with locked(self.folder / "shares.lock"):
            yield
            if self.workspace:
                update_spare(self.workspace, self.folder.parents[1], [SHARES])

    @property
    def life_lock(self) -> Path:
        """Held by the server for as long as it lives."""
        return self.folder / SERVER_LOCK

    @property
    def is_served(self) -> bool:
        return is_locked(self.life_lock)

    @property
    def binding(self) -> Binding:
        try:
            return Binding(self.address, int(_read(self.folder / _SERVER)["port"]) % 65536)
        except _DAMAGED:
            return Binding(self.address)

    def record_server(self, port: int, pid: int) -> None:
        write_private(self.folder / _SERVER, {"format": FORMAT, "port": port, "pid": pid})

    def url(self, share: Share) -> str:
        return f"{self.binding.origin}/{share.id}/"

    def shares(self) -> list[Share]:
        """Those that have not expired, oldest first."""
        return sorted(filter(None, map(self.find, self._ids())), key=lambda share: share.expires)

    def find(self, share_id: str) -> Share | None:
        share = self._stored(share_id)
        return share if share and datetime.now(UTC) < share.expires else None

    def file(self, share: Share, name: str) -> Path | None:
        """Never outside the share's folder, whatever its record says: a cloned project may have brought both."""
        own = self.folder / share.id
        return (
            own / name
            if name in share.files and (own / name).is_file() and (own / name).resolve().parent == own
            else None
        )

    def add(self, files: Mapping[str, bytes], build: str, verdict: str) -> Share:
        share = Share(secrets.token_hex(16), datetime.now(UTC) + LIFETIME, build, verdict, tuple(files))
        folder = self.folder / share.id
        folder.mkdir(mode=0o700)
        try:
            for name, content in files.items():
                (folder / name).write_bytes(content)
            # Last, since it is the record that makes a folder a share.
            facts = {"expires": share.expires.isoformat(), "build": build, "verdict": verdict, "files": share.files}
            write_private(folder / _RECORD, {"format": FORMAT, **facts})
        except BaseException:
            shutil.rmtree(folder)
            raise
        return share

    def remove(self, share_id: str) -> None:
        (self.folder / share_id / _RECORD).unlink(missing_ok=True)
        shutil.rmtree(self.folder / share_id)

    def sweep(self) -> None:
        """Deletes what can never be served again."""
        for share_id in self._ids():
            if self.find(share_id) is None:
                self.remove(share_id)

    def _ids(self) -> list[str]:
        return [entry.name for entry in _own_folders(self.folder) if ID.fullmatch(entry.name)]

    def _stored(self, share_id: str) -> Share | None:
        if not ID.fullmatch(share_id):
            return None
        try:
            facts = _read(self.folder / share_id / _RECORD)
            expires = datetime.fromisoformat(facts["expires"]).astimezone(UTC)
            return Share(share_id, expires, str(facts["build"]), str(facts["verdict"]), tuple(facts["files"]))
        except _DAMAGED:
            return None


def share_folders(workspace: Path) -> list[ShareFolder]:
    named = ((folder, address_in(folder.name)) for folder in _own_folders(kept_folder(workspace).resolve() / SHARES))
    return [ShareFolder(folder, address, workspace) for folder, address in named if address]


def make_share_folder(workspace: Path, address: Address) -> ShareFolder:
    folder = kept_folder(workspace, create=True).resolve() / SHARES / str(address)
    for part in (folder.parent, folder):
        if part.is_symlink() or part.is_file():
            raise Refusal("unsafe-path", f"{part} is not a folder of its own: remove it.")
        part.mkdir(mode=0o700, exist_ok=True)
    return ShareFolder(folder, address, workspace)


def _own_folders(parent: Path) -> list[Path]:
    if parent.is_symlink() or not parent.is_dir():
        return []
    return sorted(entry for entry in parent.iterdir() if entry.is_dir() and not entry.is_symlink())


def _read(path: Path) -> Any:
    stored = json.loads(path.read_bytes())
    if stored["format"] > FORMAT:
        raise Refusal("newer-format", f"{path} was written by a newer orchestrator: upgrade to use these shares.")
    return stored
