"""Arguments that Chromium accepts and Firefox's schemas reject, and constants that Firefox lacks."""

from collections.abc import Iterator
from dataclasses import dataclass

from manifest_adapters.draft import Change, Draft, provides
from manifest_adapters.firefox.stand_ins.request_rules import RENAMED_CONDITIONS
from manifest_adapters.wording import listing


@dataclass(frozen=True)
class Fit:
    """`name`, a property or a list's item `within` an argument of the `calls`, is dropped or `becomes` another.

    The adapter lists it when a script holds one of the words in `beside`, and matches `sign` (by default, the name).
    """

    calls: tuple[str, ...]
    name: str
    beside: tuple[str, ...]
    within: str = ""
    becomes: str | None = None
    loss: str | None = None
    sign: str | None = None


def _key(name: str) -> str:
    return rf"""[{{,]\s*["']?{name}["']?\s*[:,}}]|\.{name}\s*=[^=]"""


_NOTIFY = ("notifications.create",)
_NOTICE = ("notifications", "iconUrl")
_STAGES = "BeforeRequest BeforeSendHeaders SendHeaders HeadersReceived AuthRequired ResponseStarted BeforeRedirect"
_EVENTS = (*_STAGES.split(), "Completed", "ErrorOccurred")
_WEB_REQUEST = tuple(f"webRequest.on{event}.addListener" for event in _EVENTS)
_RULES = ("declarativeNetRequest.updateDynamicRules", "declarativeNetRequest.updateSessionRules")
_MENUS = ("contextMenus.create", "contextMenus.update")
_DOWNLOADS = ("downloads.search", "downloads.erase")
_AUTH = ("identity.launchWebAuthFlow",)
_NO_WAITING = "a silent sign-in fails unless its first page redirects at once"

FITS = (
    Fit(_NOTIFY, "buttons", _NOTICE, loss="the notification has no buttons", sign=_key("buttons")),
    Fit(_NOTIFY, "requireInteraction", ("requireInteraction",), loss="the notification may close by itself"),
    Fit(_NOTIFY, "silent", _NOTICE, loss="the system decides whether it makes a sound", sign=_key("silent")),
    Fit(_WEB_REQUEST, "extraHeaders", ("extraHeaders", "EXTRA_HEADERS"), sign="extraHeaders|EXTRA_HEADERS"),
    *(
        Fit(calls, kind, (kind, kind.upper()), within, loss=loss, sign=f"(?i){kind}")
        for kind, loss in (("webbundle", None), ("webtransport", "WebTransport sessions are not told apart"))
        for calls, within in (
            (_WEB_REQUEST, "types"),
            (_RULES, "addRules.*.condition.resourceTypes"),
            (_RULES, "addRules.*.condition.excludedResourceTypes"),
        )
    ),
    *(
        Fit(_RULES, old, ("addRules",), "addRules.*.condition", new, sign=_key(old))
        for old, new in RENAMED_CONDITIONS.items()
    ),
    *(Fit(_MENUS, old, ("contextMenus",), "contexts", "action") for old in ("browser_action", "page_action")),
    Fit(
        ("tabs.create", "tabs.update", "tabs.query"),
        "selected",
        ("tabs",),
        becomes="active",
        sign=r"\.(create|update|query)\([^()]{0,300}\bselected\b",
    ),
    Fit(("scripting.executeScript",), "function", ("executeScript",), becomes="func", sign=_key("function")),
    Fit(("windows.create",), "setSelfAsOpener", ("setSelfAsOpener",), loss="the new window has no opener"),
    Fit(("alarms.create",), "persistAcrossSessions", ("alarms",), loss="the alarm ends when Firefox closes"),
    Fit(_AUTH, "abortOnLoadForNonInteractive", ("launchWebAuthFlow",), loss=_NO_WAITING),
    Fit(_AUTH, "timeoutMsForNonInteractive", ("launchWebAuthFlow",), loss=_NO_WAITING),
    *(Fit(("browsingData.remove",), kind, ("browsingData",)) for kind in ("appcache", "webSQL")),
    *(
        Fit(("browsingData.remove",), kind, ("browsingData",), loss="that kind of data is not removed")
        for kind in ("cacheStorage", "fileSystems")
    ),
    *(
        Fit(_DOWNLOADS, old, ("downloads",), becomes=new, loss="the address before redirects counts", sign=_key(old))
        for old, new in (("finalUrl", "url"), ("finalUrlRegex", "urlRegex"))
    ),
)

CONSTANTS = {
    "declarativeNetRequest.RuleActionType": "block redirect allow upgradeScheme modifyHeaders allowAllRequests",
    "declarativeNetRequest.HeaderOperation": "append set remove",
    "declarativeNetRequest.DomainType": "firstParty thirdParty",
    "declarativeNetRequest.RequestMethod": "connect delete get head options patch post put other",
}
# Firefox has these lists, but for the one item.
_MISSING_ITEMS = {
    "EXTRA_HEADERS": ("extraHeaders", [f"webRequest.On{event}Options" for event in _EVENTS]),
    "WEBBUNDLE": ("webbundle", ["declarativeNetRequest.ResourceType", "webRequest.ResourceType"]),
    "WEBTRANSPORT": ("webtransport", ["declarativeNetRequest.ResourceType"]),
}
_NEED_NO_PERMISSION = {"tabs", "windows"}


@provides(*CONSTANTS)
def fit_arguments(draft: Draft) -> Iterator[Change]:
    if not draft.takes_stand_ins or draft.ships("arguments.js"):
        return
    granted = [fit for fit in FITS if _is_granted(draft, fit.calls[0])]
    listed = [fit for fit in granted if draft.code.mentioning(*fit.beside).has(fit.sign or rf"\b{fit.name}\b")]
    # No search finds every use, so an extension that was written for Chrome alone gets all that its permissions need.
    by_permission = [fit for fit in granted if draft.converted_worker and not _needs_no_permission(fit.calls[0])]
    fits = [fit for fit in granted if fit in listed or fit in by_permission]
    draft.listed_losses.update(fit.name for fit in listed)
    constants = {
        name: values.split()
        for name, values in CONSTANTS.items()
        if _is_granted(draft, name) and draft.code.mentioning(name.partition(".")[2])
    }
    if constants:
        yield Change(f"A stand-in provides the constants of {listing(constants)}, which Firefox lacks.")
    for word, (item, lists) in _MISSING_ITEMS.items():
        if any(fit.name == item for fit in fits) and draft.code.mentioning(word):
            constants |= {name: [*constants.get(name, []), item] for name in lists}
    if fits or constants:
        rows = [
            {
                "calls": fit.calls,
                "name": fit.name,
                "within": fit.within.split("."),
                "becomes": fit.becomes,
                "loss": fit.loss,
            }
            for fit in fits
        ]
        draft.add_stand_in("arguments.js", fits=rows, constants=constants)
    yield from dict.fromkeys(map(_change, listed))
    if others := dict.fromkeys(fit.calls[0].partition(".")[0] for fit in fits if fit not in listed):
        yield Change(f"A stand-in fits to Firefox any argument of {listing(others)} that only Chrome takes.")


def _needs_no_permission(api: str) -> bool:
    return api.partition(".")[0] in _NEED_NO_PERMISSION


def _is_granted(draft: Draft, api: str) -> bool:
    namespace = api.partition(".")[0]
    granted = draft.strings("permissions") + draft.strings("optional_permissions")
    return _needs_no_permission(api) or any(name.startswith(namespace) for name in granted)


def _change(fit: Fit) -> Change:
    calls = "webRequest's listeners" if fit.calls == _WEB_REQUEST else listing(fit.calls)
    done = f"passes {fit.name} as {fit.becomes} to" if fit.becomes else f"leaves {fit.name} out of the arguments of"
    reason = f"Firefox rejects {fit.name}, so {fit.loss}" if fit.loss else f"Firefox rejects {fit.name}"
    reason += "" if fit.loss or fit.becomes else ", and needs none"
    return Change(f"A stand-in {done} {calls}: {reason}.", "reduced" if fit.loss else "same")


@provides("notifications.update")
def provide_notification_updates(draft: Draft) -> Iterator[Change]:
    is_wanted = (
        draft.takes_stand_ins and _is_granted(draft, "notifications") and not draft.ships("notification-updates.js")
    )
    is_seen = is_wanted and draft.code.mentioning("notifications").has(r"notifications\s*\??\.\s*update\b")
    if is_seen or (is_wanted and draft.converted_worker):
        draft.add_stand_in("notification-updates.js")
        draft.listed_losses.update(["notifications.update"] * bool(is_seen))
        yield Change(
            "A stand-in provides notifications.update by showing the notification again: "
            "Firefox cannot change one in place.",
            "reduced" if is_seen else "same",
        )


def answer_for_permissions(draft: Draft) -> Iterator[Change]:
    if not draft.takes_stand_ins or draft.ships("permission-names.js"):
        return
    # Each call names the API, however it then reaches the method.
    if draft.code.mentioning("permissions") and (named := sorted(draft.granted_anyway | draft.lacking)):
        draft.add_stand_in(
            "permission-names.js",
            alwaysGranted=[name for name in named if name in draft.granted_anyway],
            neverGranted=[name for name in named if name not in draft.granted_anyway],
        )
        yield Change(
            f"A stand-in answers permissions.contains and permissions.request for {listing(named)}, which Firefox "
            "rejects there: true for what the package provides, and false for the rest."
        )
