"""How little of a running extension must be reloaded to get from one build to the next."""

from typing import Literal

from orchestrator.build.contents.own_files import GIVEN
from orchestrator.build.package import Build

ReloadClass = Literal["frame", "content", "worker", "full"]


def reload_class(old: Build, new: Build) -> ReloadClass | None:
    """None when the two run alike. `content` and `worker` include reloading any open surface."""
    if old.identity == new.identity:
        return None
    written, removed = changed_files(old, new)
    users: set[ReloadClass] = set()
    for name in written | removed:
        if name in old.essential or name in new.essential:
            known = old.users.get(name, set()) | new.users.get(name, set())
            if not known or name.startswith("_locales/") or name == "manifest.json":
                return "full"
            users |= known
    if users == {"frame"}:
        return "frame"
    users.discard("frame")
    return users.pop() if len(users) == 1 else "full"


def lacks_only_given_files(old: Build, new: Build) -> bool:
    """A file leaves the package once a command has been given it, as by an upload. The extension never loaded it."""
    written, removed = changed_files(old, new)
    return bool(removed) and not written and all(new.source.left_out(name) == GIVEN for name in removed)


def changed_files(old: Build, new: Build) -> tuple[set[str], set[str]]:
    """The packaged files to write, and those to remove."""
    before, after = old.files.blobs, new.files.blobs
    written = {name for name, blob in after.items() if name not in before or before[name].digest != blob.digest}
    return written, before.keys() - after.keys()
