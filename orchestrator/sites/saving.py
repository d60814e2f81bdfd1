"""Cleans a recording, writes it, and tells the user what was replaced and what it still holds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.harness.network.recordings.exchange import Exchange
from orchestrator.harness.network.recordings.har import read_har
from orchestrator.harness.network.recordings.recording import Recording
from orchestrator.reply import Reply
from orchestrator.sites.cleaning.cleaner import Cleaner, Storage
from orchestrator.sites.writing import Contents, write_har
from orchestrator.text import counted, one_line, shortened
from orchestrator.words import quote_word

_NAMED = 12
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Uncleaned:
    """A recording that still holds its credentials."""

    exchanges: Callable[[], Iterable[Exchange]]
    addresses: Sequence[str] = ()
    storage: Storage = field(default_factory=dict)
    passwords: Sequence[str] = ()
    """Those that were seen in a password field."""


def read_export(path: Path) -> Uncleaned:
    har = Recording(read_har(path)).har
    return Uncleaned(
        lambda: (exchange for _, exchange in har.exchanges()), [*har.addresses.values()], har.local_storage
    )


def save(recorded: Uncleaned, path: Path, written: str, *, hidden: Sequence[str], kept: Sequence[str]) -> Reply:
    cleaner = Cleaner(
        recorded.exchanges, recorded.storage, recorded.addresses, passwords=recorded.passwords, hidden=hidden, kept=kept
    )
    addresses = list(map(cleaner.address, recorded.addresses))
    contents = write_har(
        path, map(cleaner.exchange, recorded.exchanges()), addresses, cleaner.storage(recorded.storage)
    )
    pages = Recording(read_har(path)).pages
    replaced, in_place = ([cleaner.address(what) for what in own] for own in (cleaner.replaced, cleaner.only_in_place))
    lines = [
        f"Wrote {written}: {counted(contents.requests, 'request')} to {_listed(list(contents.hosts))}, "
        f"{contents.size / 1e6:.1f} MB.",
        f"Pages: {_listed(pages)}." if pages else "It holds no page, so it only answers requests.",
        contents.lacking_bodies
        and f"It lacks the answer, or its body, for {counted(contents.lacking_bodies, 'request')}.",
        f"Replaced: {_listed(replaced)}." if replaced else "No credential was found in it.",
        in_place and f"Too short or common to replace anywhere but under its name: {_listed(in_place)}.",
        _still_held(contents, recorded),
        f"Replay it with `orchestrator verify --har {quote_word(written)}`.",
    ]
    data = {
        "file": written,
        "bytes": contents.size,
        "requests": contents.requests,
        "unanswered": contents.lacking_bodies,
        "hosts": list(contents.hosts),
        "pages": list(pages),
        "replaced": replaced,
        "replaced_only_in_place": in_place,
        "email_addresses": len(contents.email_addresses),
    }
    return Reply("\n".join(line for line in lines if isinstance(line, str)), data)


def _still_held(contents: Contents, recorded: Uncleaned) -> str:
    stored = ", the site's localStorage" if any(recorded.storage.values()) else ""
    count = len(contents.email_addresses)
    emails = f" That includes {count} e-mail address{'es' * (count > 1)}." if count else ""
    return (
        f"It still holds the pages' text and pictures, the API's answers{stored} and what was sent in forms, with any "
        f"names and private content in them.{emails} Read it before you commit it; --hide TEXT replaces more."
    )


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(shortened(one_line(name), _LONGEST_NAME) for name in names[:_NAMED])
    return f"{shown} and {len(names) - _NAMED} more" if names[_NAMED:] else shown
