"""Folders written and read back without the history's own code, and an agent with no model."""

import os
import shutil
import stat
from contextlib import contextmanager
from pathlib import Path

import pytest

from orchestrator.errors import Refusal

PNG = b"\x89PNG\r\n\x1a\n\x00\x00\xff\xfe"


def put(folder, files):
    """None deletes. Whatever is in the way goes."""
    for name, content in files.items():
        path = folder / name
        for parent in reversed(Path(name).parents[:-1]):
            if (folder / parent).is_symlink() or (folder / parent).is_file():
                (folder / parent).unlink()
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif content is None or path.is_symlink() or isinstance(content, Path):
            path.unlink(missing_ok=True)
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                path.symlink_to(content)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def on_disk(folder):
    """Each file's bytes and permissions, and each link's target."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".orchestrator"]
        for path in (Path(parent, name) for name in folders + files):
            mode = path.lstat().st_mode
            if stat.S_ISLNK(mode):
                found[str(path.relative_to(folder))] = path.readlink()
            elif stat.S_ISREG(mode):
                found[str(path.relative_to(folder))] = path.read_bytes(), stat.S_IMODE(mode)
    return found


def agent_puts(history, files):
    with history.agent_writes(*files):
        put(history.workspace, files)


def take_turn(history, prompt, files=None):
    with history.begin_turn(prompt) as turn:
        history.changes(mark_read=True)
        if files:
            agent_puts(history, files)
        turn.save(f'["{prompt}"]')
        turn.end(f"did {prompt}")
    return turn


def prompts(history):
    return [turn.prompt for turn in history.conversation().turns]


@contextmanager
def refused(code, saying=""):
    with pytest.raises(Refusal) as caught:
        yield
    assert (caught.value.code, saying in caught.value.sentence) == (code, True), caught.value.sentence
