"""What an extension is, for a reader who is not its author."""

import base64
import mimetypes
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from manifest_adapters.match_patterns import DEFAULT_PORTS, MatchPattern, looks_like_pattern, valid_patterns
from manifest_adapters.parse import localized, resolve_prefixes
from manifest_adapters.paths import file_path
from manifest_adapters.records import Manifest
from manifest_adapters.shapes import strings_at
from orchestrator.build.package import Build

_LARGEST_ICON, _SITES_NAMED = 300_000, 8
_CAN = {
    "activeTab": "Read and change the page that you are on, when you use it there",
    "bookmarks": "Read and change your bookmarks",
    "browsingData": "Clear your history, cookies and other browsing data",
    "clipboardRead": "Read what you copy",
    "clipboardWrite": "Copy text for you",
    "contentSettings": "Change what sites may do, such as use your camera",
    "contextMenus menus": "Add items to the right-click menu",
    "cookies": "Read and change the cookies of the sites that it may use",
    "debugger": "Take full control of any page",
    "declarativeNetRequest declarativeNetRequestWithHostAccess webRequestBlocking": "Block or change what pages load",
    "desktopCapture tabCapture": "Record your screen or a tab",
    "downloads": "See and manage your downloads",
    "geolocation": "Know where you are",
    "history": "Read and change your browsing history",
    "identity": "Ask you to sign in to an account",
    "management": "See and manage your other extensions",
    "nativeMessaging": "Talk to a program on your computer",
    "notifications": "Show notifications",
    "privacy": "Change your privacy settings",
    "proxy": "Send your browsing through another server",
    "sessions": "See the tabs that you have closed",
    "sidePanel": "Show a panel beside the page",
    "storage unlimitedStorage": "Keep its own data in your browser",
    "tabs webNavigation declarativeNetRequestFeedback": "See the addresses of the pages that you open",
    "topSites": "See the sites that you visit most",
    "webRequest": "Watch the requests of the sites that it may use",
}
# These give access to nothing by themselves.
_UNREMARKABLE = {"alarms", "offscreen", "scripting", "declarativeContent"}
_PAGES = {
    "chrome_url_overrides.newtab": "Replace your new tab page",
    "chrome_url_overrides.history": "Replace your history page",
    "chrome_url_overrides.bookmarks": "Replace your bookmarks page",
    "chrome_settings_overrides.startup_pages.[]": "Change the pages that open when the browser starts",
    "chrome_settings_overrides.homepage": "Replace your home page",
    "chrome_settings_overrides.search_provider.name": "Change your search engine",
    "devtools_page": "Read the pages that you open the developer tools on",
}


@dataclass(frozen=True)
class About:
    """`icon` is a data URL. `may_ask` is the access that it gets only once its user agrees."""

    description: str
    version: str
    icon: str | None
    can: tuple[str, ...]
    may_ask: tuple[str, ...]
    sends: tuple[str, ...] | None = None
    """A sentence for each host that it contacted in a trial. None if there was no whole trial."""
    never_uses: tuple[str, ...] = ()
    """The permissions that it asks for, and has no code for."""


def about(builds: Iterable[Build]) -> About:
    """The access is that of all the builds together."""
    first, *_ = builds = list(builds)
    manifests = [resolve_prefixes(build.manifest, build.family) for build in builds]

    def strings(*paths: str) -> list[str]:
        return [text for manifest in manifests for path in paths for _, text in strings_at(manifest, path)]

    granted = strings("permissions.[]", "host_permissions.[]", "content_scripts.[].matches.[]")
    can = (*_access(granted), *(sentence for path, sentence in _PAGES.items() if strings(path)))
    optional = _access(strings("optional_permissions.[]", "optional_host_permissions.[]"))
    description = localized(manifests[0], first.files, "description") or ""
    version = next(iter(strings("version")), "")
    return About(
        description, version, _icon(manifests[0], first), can, tuple(one for one in optional if one not in can)
    )


def _access(permissions: list[str]) -> Iterator[str]:
    patterns = valid_patterns(tuple(permissions))
    if sites := _sites([one for one in patterns if DEFAULT_PORTS.keys() & one.schemes]):
        yield f"Read and change your data on {sites}"
    if any(one.schemes == ("file",) for one in patterns):
        yield "Read the files on your computer, if you allow that in its settings"
    names = {one for one in permissions if not looks_like_pattern(one)} - _UNREMARKABLE
    yield from (sentence for known, sentence in _CAN.items() if names.intersection(known.split()))
    if others := sorted(names.difference(" ".join(_CAN).split())):
        yield f"Use these parts of the browser: {', '.join(others)}"


def _sites(patterns: list[MatchPattern]) -> str:
    domains = {one.host for one in patterns if one.subdomains}
    if "" in domains:
        return "every site"
    hosts = {one.host for one in patterns if not one.host.endswith(tuple(f".{domain}" for domain in domains))}
    # A domain reaches further than one site, so it is the last to go unnamed.
    named = [*(f"{host} and all its subdomains" for host in sorted(hosts & domains)), *sorted(hosts - domains)]
    more = f", and {len(named) - _SITES_NAMED} more" if named[_SITES_NAMED:] else ""
    return ", ".join(named[:_SITES_NAMED]) + more


def _icon(manifest: Manifest, build: Build) -> str | None:
    paths = ("icons.*", "action.default_icon", "action.default_icon.*")
    named = [file_path(file) for path in paths for _, file in strings_at(manifest, path)]
    images = [
        (len(build.files[file]), kind, file)
        for file in named
        if file in build.files and (kind := mimetypes.guess_type(file)[0] or "").startswith("image/")
    ]
    if fitting := [image for image in images if image[0] <= _LARGEST_ICON]:
        _, kind, file = max(fitting)
        return f"data:{kind};base64,{base64.b64encode(build.files[file]).decode()}"
    return None
