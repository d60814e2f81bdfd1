"""What the page on show, and the badge, do to say that the extension is busy."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from engines.base import file_of, is_own_address
from engines.errors import SurfaceNotOpen
from orchestrator.harness.harness import Harness

_WORK = (
    "(re)?loading|fetching|getting|retrieving|requesting|saving|sending|submitting|posting|searching|looking up|syncing"
    "|synchroni[sz]ing|updating|refreshing|translating|checking|verifying|validating|testing|connecting|authenticating"
    "|signing in|logging in|uploading|downloading|importing|exporting|processing|generating|analy[sz]ing|summari[sz]ing"
    "|shortening|converting|creating|adding|deleting|working|thinking"
)
_ONLY_EVER_A_SIGN = (
    "loading|please wait|one moment|just a (moment|sec(ond)?)|wird geladen|lädt|laden|chargement( en cours)?|cargando"
    "|carregando|caricamento( in corso)?|ładowanie|загрузка|加载中|正在加载|載入中|読み込み中|로딩 중"
)
_START = r"^[^\w\u00c0-\u1fff\u3040-\ud7ff]*"
_CANDIDATE = rf"{_START}({_WORK}|{_ONLY_EVER_A_SIGN})(?![a-z])"
_HAS_DOTS = re.compile(r"(\.\.\.|…)\W*$")
_HAS_ENDED = re.compile(r"fail|error|could|can't|cannot|unable|complete|done|finished|stopped|paused|\bis\b|:", re.I)
_BUSY_BADGES = ("...", "…", "..", "⏳", "⌛")
_MOST_WORDS_WITHOUT_DOTS = 3


@dataclass(frozen=True)
class Sign:
    kind: Literal["text", "spinner", "badge", "disabled"]
    name: str
    """The text, or a selector."""
    is_plain: bool = True
    """It says so whenever it shows. Any other does only if it came with a press: "Syncing" may be a heading."""


@dataclass(frozen=True)
class Loading:
    page: str | None = None
    """The file of the extension's page, if one is on show."""
    signs: tuple[Sign, ...] = ()
    text: str = ""
    empty_fields: int = 0


async def read_loading(harness: Harness) -> Loading:
    has_badge = any(name.endswith(".setBadgeText") for name in list(harness.engine.journal.call_counts))
    badge = await harness.engine.controls.badge() if has_badge else ""
    on_badge = (Sign("badge", badge),) if badge in _BUSY_BADGES else ()
    try:
        page = harness.shown().page
        found = await page.loading_signs(_CANDIDATE)
        is_own = is_own_address(found["url"])
        # A real site has spinners of its own.
        signs = signs_among(found, is_ours=is_own or harness.site.shows_fixture(found["url"]))
        text = (await page.view()).text
    except SurfaceNotOpen:
        return Loading(signs=on_badge)
    return Loading(file_of(found["url"]) if is_own else None, (*signs, *on_badge), text, found["empty_fields"])


def signs_among(found: dict[str, Any], *, is_ours: bool) -> list[Sign]:
    texts = ((one["text"], _is_plain(one["text"], one["is_title"])) for one in found["texts"] if _is_sign(one["text"]))
    return [
        *(Sign("text", text, is_ours and is_plain) for text, is_plain in texts),
        *(Sign("spinner", selector, is_ours) for selector in found["spinners"]),
        *(Sign("disabled", selector, is_plain=False) for selector in found["disabled"]),
    ]


def says_it_is_loading(line: str) -> bool:
    return re.search(_CANDIDATE, line, re.I) is not None and _is_sign(line) and _is_plain(line, is_title=True)


def _is_sign(text: str) -> bool:
    is_brief = len(text.split()) <= _MOST_WORDS_WITHOUT_DOTS
    return not _HAS_ENDED.search(text) and (is_brief or _HAS_DOTS.search(text) is not None)


def _is_plain(text: str, is_title: bool) -> bool:
    is_bare = re.fullmatch(rf"\W*({_ONLY_EVER_A_SIGN})\W*", text, re.I) is not None
    return _HAS_DOTS.search(text) is not None or (is_bare and not is_title)
