"""The use of an API permission. Most unlock the namespace of their name, and some have no call of their own."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from manifest_adapters.firefox.imports.syntax import text_of
from manifest_adapters.permission_names import KNOWN
from manifest_adapters.shapes import select
from manifest_adapters.surfaces import permissions
from manifest_adapters.wording import listing
from orchestrator.lint.scripts.names import member_name
from orchestrator.review.evidence import Evidence
from orchestrator.review.kinds.permissions.signs import Signs
from orchestrator.review.kinds.permissions.use import Use

INJECTS = r"(scripting|tabs)\.(executeScript|insertCSS|removeCSS|captureVisibleTab)"
GIVES_TABS = r"tabs\.(query|get|on[A-Z])|windows\.(get|onCreated)|sessions\.|\w+\.on(Clicked|Command)"
TAB_FIELDS = ("(url)", "(title)", "(favIconUrl)", "(pendingUrl)")
_TAB_GIVERS = ("(tabs)", "(tab)", "(windows)", "(sessions)", "(onClicked)", "(onCommand)", "(onShown)")
_CAPTURES = ("captureVisibleTab", "captureTab", "tabCapture", "pageCapture", "getMatchedRules")
_CLIPBOARD = ("clipboard", "execCommand", "ClipboardItem")
_RULE_FILES = "declarative_net_request.rule_resources.[]"
_MOST_CALLS_NAMED = 6


@dataclass(frozen=True)
class _Ways:
    """How a permission is used besides, or in place of, the namespace of its name. `calls` is a pattern."""

    namespaces: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    calls: str | None = None
    manifest_key: str | None = None


_RULES = _Ways(("declarativeNetRequest",), manifest_key=_RULE_FILES)
_MENUS = _Ways(("contextMenus", "menus"))
_WAYS: Mapping[str, _Ways] = {
    "accessibilityFeatures.modify": _Ways(("accessibilityFeatures",)),
    "accessibilityFeatures.read": _Ways(("accessibilityFeatures",)),
    # In Firefox, a menu item for bookmarks needs it.
    "bookmarks": _Ways(("bookmarks",), ("bookmark(?=[\"'`])",)),
    "clipboardRead": _Ways(words=_CLIPBOARD),
    "clipboardWrite": _Ways(words=_CLIPBOARD),
    "contextMenus": _MENUS,
    "contextualIdentities": _Ways(("contextualIdentities",), ("cookieStoreId",)),
    "cookies": _Ways(("cookies",), ("cookieStoreId",)),
    "declarativeNetRequest": _RULES,
    "declarativeNetRequestFeedback": _Ways(
        words=("getMatchedRules", "onRuleMatchedDebug", "testMatchOutcome", "setExtensionActionOptions"),
        calls=r"declarativeNetRequest\.(getMatchedRules|onRuleMatchedDebug|testMatchOutcome)",
    ),
    "declarativeNetRequestWithHostAccess": _RULES,
    "devtools": _Ways(("devtools",), manifest_key="devtools_page"),
    "downloads.open": _Ways(("downloads",), calls=r"downloads\.open"),
    "downloads.shelf": _Ways(words=("setShelfEnabled",), calls=r"downloads\.setShelfEnabled"),
    "downloads.ui": _Ways(words=("setUiOptions",), calls=r"downloads\.setUiOptions"),
    "gcm": _Ways(("gcm", "instanceID"), ("pushManager",)),
    "geolocation": _Ways(words=("geolocation",)),
    "identity.email": _Ways(words=("getProfileUserInfo", "onSignInChanged"), calls=r"identity\.getProfileUserInfo"),
    "menus": _MENUS,
    "menus.overrideContext": _Ways(words=("overrideContext",), calls=r"contextMenus\.overrideContext"),
    "nativeMessaging": _Ways(
        words=("connectNative", "sendNativeMessage", "onConnectNative"), calls=r"runtime\.\w+Native"
    ),
    "notifications": _Ways(("notifications",), ("Notification", "showNotification", "pushManager")),
    "sidePanel": _Ways(("sidePanel",), manifest_key="side_panel"),
    "tabHide": _Ways(words=(r"\.(hide)", r"\.(show)"), calls=r"tabs\.(hide|show)$"),
    "trialML": _Ways(("trial",)),
    "ttsEngine": _Ways(("ttsEngine",), manifest_key="tts_engine"),
    "unlimitedStorage": _Ways(
        ("storage",),
        ("indexedDB", "caches", "localStorage", "getDirectory", "webkitRequestFileSystem"),
        r"storage\.local\.set",
    ),
    "webRequestAuthProvider": _Ways(words=("onAuthRequired",), calls=r"webRequest\.onAuthRequired"),
    "webRequestBlocking": _Ways(words=("blocking", "asyncBlocking", "filterResponseData", "getSecurityInfo")),
    "webRequestFilterResponse": _Ways(words=("filterResponseData",), calls=r"webRequest\.filterResponseData"),
    "webRequestFilterResponse.serviceWorkerScript": _Ways(words=("filterResponseData",)),
}
# Nothing in the code or in a run shows whether these are needed.
_LEAVE_NO_SIGN = ("background", "experimental", "mozillaAddons")
# These calls work with no permission.
_FREE_CALLS = {"management": ("getSelf", "uninstallSelf", "getPermissionWarningsByManifest")}


def use_of_api(name: str, evidence: Evidence, signs: Signs) -> Use:
    if name == "activeTab":
        return _active_tab(evidence, signs)
    if name == "tabs":
        return _tabs(evidence, signs)
    if name == "favicon":
        is_named = evidence.package.holds("_favicon") or evidence.package.holds("://favicon")
        return Use("not-seen", "The code names /_favicon/.") if is_named else Use("unused", "No file names /_favicon/.")
    if name in _LEAVE_NO_SIGN or name not in KNOWN:
        return Use("not-seen", "Neither the code nor a run can show whether it is needed.")
    ways = _WAYS.get(name) or _Ways((name.rpartition(".")[2],), calls=rf"{re.escape(name)}\.")
    calls = evidence.calls_like(ways.calls or "|".join(rf"{one}\." for one in ways.namespaces) or "$")
    found = [signs.of_namespace(namespace) for namespace in ways.namespaces]
    plain, words = [node for nodes, _ in found for node in nodes], signs.of_words(*ways.words)
    if calls:
        called = {part for call in calls for part in call.split(".")[1:]}
        ran = [node for node in plain if member_name(node) in called]
        is_free = all(member_name(node) in _FREE_CALLS.get(name, ()) for node in plain) and name in _FREE_CALLS
        narrower = "works with no permission" if is_free and plain else None
        return Use("used", calling(calls), signs.sites(ran or plain or words), calls, narrower)
    if ways.manifest_key and select(evidence.package.manifest, ways.manifest_key):
        key = ways.manifest_key.partition(".")[0]
        return Use("used", f"The manifest's {key} needs it.", (evidence.package.site_of_key(key),))
    if plain or words:
        return Use("not-seen", "No run was seen to use it, but the code can.", signs.sites(plain or words))
    if signs.has_computed_names or any(might for _, might in found):
        return Use("not-seen", "No code plainly uses it, but some has a name or a look-up that could.")
    sought = [f"chrome.{one}" for one in ways.namespaces[:1]] or [re.sub(r"[\\().]", "", one) for one in ways.words[:3]]
    return Use("unused", f"No script has {' or '.join(sought)}.")


def calling(calls: Mapping[str, str]) -> str:
    """A sentence for a store's justification field."""
    by_occasion: dict[str, list[str]] = {}
    for call, when in list(calls.items())[:_MOST_CALLS_NAMED]:
        by_occasion.setdefault(when, []).append(call.removesuffix(".addListener"))
    parts = "; ".join(f"{listing(names)} {when}" for when, names in by_occasion.items())
    return f"It used {parts}{', and more' * (len(calls) > _MOST_CALLS_NAMED)}."


def _active_tab(evidence: Evidence, signs: Signs) -> Use:
    uses = signs.of_words("executeScript", "insertCSS", "removeCSS", *_CAPTURES)
    has_tabs = bool(signs.of_words(*_TAB_GIVERS)) or any(signs.of_namespace("tabs"))
    fields = signs.of_words(*TAB_FIELDS) if has_tabs else []
    calls = evidence.calls_like(INJECTS) or (evidence.calls_like(GIVES_TABS) if fields else {})
    if calls:
        what = "act in the current tab" if evidence.calls_like(INJECTS) else "read the current tab's address or title"
        sites = signs.sites(uses or signs.of_words(r"tabs\s*\.\s*(query|get)", "onClicked", "onCommand") or fields)
        return Use("used", f"It lets the extension {what}. {calling(calls)}", sites, calls)
    if uses or fields or has_tabs:
        return Use("not-seen", "No run was seen to use it, but the code deals with tabs.", signs.sites(uses))
    # In Firefox it also runs a Manifest V3 content script on a site that the user has not granted.
    is_sure = not select(evidence.package.manifest, "content_scripts.[]")
    return Use("unused", "No script injects into a tab, captures one, or is given one.", is_sure=is_sure)


def _tabs(evidence: Evidence, signs: Signs) -> Use:
    """It only fills in a tab's address, title and icon. Every call of chrome.tabs works without it."""
    plain, might = signs.of_namespace("tabs")
    members = {member_name(node) for node in plain}
    blind = {"create", "remove", "update", "reload", "sendMessage", "connect"}
    fields, calls = signs.of_words(*TAB_FIELDS), evidence.calls_like(GIVES_TABS)
    # `create` and `update` give the tab back too.
    reads_result = members & {"create", "update"} and signs.of_words(*(rf"\.{one}" for one in TAB_FIELDS))
    if not (might or members - blind or reads_result or signs.of_words(*_TAB_GIVERS[1:])):
        reason = (
            "No script reads a tab's address, title or icon, and the other calls of chrome.tabs need no permission."
        )
        return Use("unused", reason, signs.sites(plain))
    sites = signs.sites(node for node in plain if member_name(node) not in blind)
    if not calls:
        return Use("not-seen", "No run was seen to read a tab, but the code can.", sites)
    use = Use("used", f"It lets the extension read the tabs' addresses and titles. {calling(calls)}", sites, calls)
    if not fields and not signs.of_words("stringify", "storage", "sendMessage"):
        return replace(use, narrower="works with no permission, since no script reads a tab's address, title or icon")
    if serves_active_tab(evidence, signs):
        return replace(use, narrower="is about the current tab, just after the user has acted, which activeTab allows")
    return use


def serves_active_tab(evidence: Evidence, signs: Signs) -> bool:
    """Whether it dealt only with the current tab, after a click on its button, a shortcut or a menu item."""
    watches = r"tabs\.on|windows\.(get|on)|sessions\.|webNavigation\.|alarms\.onAlarm"
    queries = [node.parent.parent for node in signs.of_words(r"tabs\s*\.\s*(query)") if node.parent]
    is_current = all(re.search(r"active\s*:\s*(true|!0)", text_of(call)) for call in queries)
    by_user = re.compile(r"its popup|preview-(action|command|menu|omnibox)")
    asked = evidence.calls_like(rf"{INJECTS}|tabs\.(query|get)$")
    # A side panel gets no activeTab.
    has_panel = "sidePanel" in permissions(evidence.package.manifest) or "sidebar_action" in evidence.package.manifest
    return (
        is_current and not has_panel and not evidence.calls_like(watches) and all(map(by_user.search, asked.values()))
    )
