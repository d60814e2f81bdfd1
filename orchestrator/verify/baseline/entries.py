"""A baseline's entries, and how each was found. An entry has no line, so it outlasts edits and new bundles."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from orchestrator.harness.network.rules import Network
from orchestrator.notes import Note
from orchestrator.workspace.settings import Settings

EXPLORE, UPDATE = "--explore", "--from"

_HASH_IN_A_NAME = re.compile(r"(?<=[.-])(?=[\w-]*?[0-9A-Z])[\w-]{8}(?:[0-9a-f]{1,24})?(?=\.[cm]?js\b)")
# The extension's address, long numbers and ids, a place, and a minifier's names.
_VARYING = re.compile(
    r"\w+-extension://[\w-]+|\b[0-9a-f-]{16,}\b|\d{3,}|(?<=\.js):\d+(:\d+)?|(?<=ID: )\d+"
    r"|(?<![\w$'\".])[A-Za-z_$][\w$]?(?=(\.[\w$.]+|\(\.*\))? is (not|undefined|null))"
)
# With these a run sees other things than without, and not only more.
_LIMITS = ("--open", "--settle", "--page", "--har", "--locale", "--color-scheme", "--adapt", "--no-adapt")


@dataclass(frozen=True, order=True)
class Entry:
    """`extension` is its name, and is empty in a file that was written for one."""

    extension: str
    file: str
    message: str

    @classmethod
    def of(cls, note: Note) -> "Entry":
        message = note.message.partition(" differs: ")[0] + " differs" if note.kind == "difference" else note.message
        steady = _VARYING.sub("*", _HASH_IN_A_NAME.sub("*", message))
        return cls("", _HASH_IN_A_NAME.sub("*", note.file or ""), steady)

    @property
    def is_difference(self) -> bool:
        return not self.file and self.message.endswith(" differs")


@dataclass(frozen=True)
class Origin:
    """The options of the run that found an entry, and the steps that bring it about if exploring gave them."""

    options: frozenset[str]
    steps: tuple[str, ...] = ()

    def is_repeated_by(self, options: frozenset[str]) -> bool:
        return self.options <= options and not any(one.startswith(_LIMITS) for one in options - self.options)


def options_of(settings: Settings, network: Network, *, updates: bool) -> frozenset[str]:
    """Those that bear on what a run finds. Paths and hosts are left out, since the file gets committed."""
    usual = Settings()
    given = {
        EXPLORE: settings.explore,
        UPDATE: updates,
        "--strict": settings.strict,
        "--suspend": settings.suspend,
        "--adapt" if settings.adapt else "--no-adapt": settings.adapt is not None,
        f"--open {','.join(sorted(settings.open))}": set(settings.open) != set(usual.open),
        f"--settle {settings.settle:g}": settings.settle != usual.settle,
        "--page": network.page or network.pages,
        "--route": network.routes,
        "--har": network.har,
        "--allow-host": network.allowed_hosts,
        "--online": network.online,
        f"--locale {network.locale}": network.locale,
        f"--color-scheme {network.color_scheme}": network.color_scheme,
        "--viewport {}x{}".format(*network.viewport or (0, 0)): network.viewport,
    }
    return frozenset(option for option, value in given.items() if value)


def row_of(entry: Entry, count: int, origin: Origin | None) -> dict[str, object]:
    return {
        **{key: value for key, value in asdict(entry).items() if value},
        **({"count": count} if count > 1 else {}),
        **({"found_with": sorted(origin.options)} if origin else {}),
        **({"steps": list(origin.steps)} if origin and origin.steps else {}),
    }


def read_row(row: Mapping[str, object]) -> tuple[Entry, int, Origin | None]:
    """Raises `TypeError` or `KeyError` for what is no entry."""
    count = row.get("count", 1)
    if not (isinstance(count, int) and 0 < count < 10_000):
        raise TypeError
    entry = Entry(*_texts([row.get("extension", ""), row.get("file", ""), row["message"]]))
    if "found_with" not in row:
        return entry, count, None
    return entry, count, Origin(frozenset(_texts(row["found_with"])), tuple(_texts(row.get("steps", []))))


def _texts(values: object) -> Iterable[str]:
    if not (isinstance(values, list) and all(isinstance(one, str) for one in values)):
        raise TypeError
    return values
