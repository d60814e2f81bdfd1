"""Setting, reading and expecting the browser's cookies."""

import re
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from engines.cookies import Cookie, SameSite
from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import BROWSER, STATE, Action, as_user
from orchestrator.harness.actions.expecting import Absent, Expectation
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.network.rules import matches_pattern
from orchestrator.json_values import quoted, quoted_apart
from orchestrator.parameters import Param
from orchestrator.text import one_line
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

_NAME = re.compile(r"[!-:<>-~]+")
_VALUE = re.compile(r"[ -:<-~]*")
_LONGEST = 4096
_OTHERS_NAMED = 10

Name = Annotated[str, Param("The cookie's name.", positional=True, metavar="NAME")]
SentTo = Annotated[str | None, Param("Only those that go to this address. Default: of every site.", metavar="URL")]


@dataclass(frozen=True)
class SetCookie(Action[Done]):
    """Set or remove a cookie, as its site would. A page that reads it as it loads needs `preview-navigate` next."""

    command = "preview-cookie"
    group = BROWSER

    name: Name
    value: Annotated[str | None, Param("What it is to hold.", positional=True, metavar="VALUE", secret=True)] = None
    url: Annotated[str | None, Param("Its site. Default: the host page's.", metavar="URL")] = None
    subdomains: Annotated[bool, Param("It also goes to the site's subdomains.")] = False
    http_only: Annotated[bool, Param("Hide it from the page's scripts.")] = False
    same_site: Annotated[SameSite | None, Param("Which requests from other sites carry it. Default: lax.")] = None
    persistent: Annotated[bool, Param("It outlasts `preview-restart`.")] = False
    remove: Annotated[bool, Param("Remove it, and give no value.")] = False

    def __post_init__(self) -> None:
        self._normalise(url=_address(self.url), value=self.value and self.value.strip())
        value = self.value or ""
        faults = {
            "Give a name and a value, or --remove. `preview-cookies` reads them.": (self.value is None) != self.remove,
            "A cookie's name is ASCII, with no space, `=` or `;`.": not _NAME.fullmatch(self.name),
            "A cookie's value is ASCII with no `;`. Percent-encode the rest.": not _VALUE.fullmatch(value),
            f"A cookie may have {_LONGEST} characters.": len(self.name + value) > _LONGEST,
        }
        if sentence := next((sentence for sentence, is_so in faults.items() if is_so), None):
            raise UsageError("bad-arguments", sentence)

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        harness.require_running()
        url, controls = self.url or await harness.engine.host_url(), harness.engine.controls
        if not url.startswith(("http://", "https://")):
            raise Refusal("no-match", "The host page is at no site: give the cookie's with --url.")
        host = urlsplit(url).hostname or ""
        if self.remove:
            found = await _cookies(harness, self.name, url)
            async with as_user(harness):
                for cookie in found:
                    await controls.remove_cookie(cookie)
            sentence = f"Removed the cookie {self.name} of {host}." if found else f"{host} has no cookie {self.name}."
            return Done(sentence, {"cookie": self.name, "domain": host})
        domain, is_secure = f".{host}" if self.subdomains else host, url.startswith("https:")
        cookie = Cookie(domain, "/", self.name, self.value or "", is_secure, self.http_only, self.persistent)
        async with as_user(harness):
            if not (_is_allowed(cookie, self.same_site) and await controls.set_cookie(cookie, self.same_site or "lax")):
                rules = "`__Secure-`, `__Host-` and --same-site none need https, and `__Host-` takes no --subdomains"
                raise Refusal("not-allowed", f"No site could set {self.name} for {domain} in this way: {rules}.")
        return Done(f"Set the cookie {self.name} for {domain}.", {"cookie": self.name, "domain": domain})


@dataclass(frozen=True)
class ListCookies(Action[Done]):
    """Show the browser's cookies, with those that scripts cannot read."""

    command = "preview-cookies"
    group = STATE
    reads_only = True

    name: Annotated[str | None, Param("Only those of this name.", positional=True, metavar="[NAME]")] = None
    url: SentTo = None

    def __post_init__(self) -> None:
        self._normalise(url=_address(self.url))

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        found, hide = await _cookies(harness, self.name, self.url), harness.passwords.hide
        text = "\n".join(map(_row, found)) or (f"No cookie is named {self.name}." if self.name else "No cookies.")
        return Done(hide(text), {"cookies": hide([asdict(one) for one in found])})


@dataclass(frozen=True)
class ExpectCookie(Expectation):
    """Wait until the browser has a cookie, or one with a value."""

    command = "expect-cookie"

    name: Name
    value: Annotated[
        str | None, Param("All of it. `*` is any text.", positional=True, metavar="[VALUE]", secret=True)
    ] = None
    url: SentTo = None
    absent: Absent = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._normalise(url=_address(self.url))
        if not self.name or "=" in self.name:
            raise UsageError("bad-arguments", "Give the name and the value apart, as in `expect-cookie theme dark`.")

    async def why_unmet(self, harness: "Harness", settings: Settings) -> str | None:
        cookies = await _cookies(harness, None, self.url)
        named = [one for one in cookies if one.name == self.name]
        fitting = [one for one in named if self.value is None or matches_pattern(self.value, one.value)]
        if bool(fitting) != self.absent:
            return None
        hide = harness.passwords.hide
        if cookie := next(iter(fitting or named), None):
            wanted, held = quoted_apart(hide(self.value), hide(cookie.value))
            return f"Expected {self._sought(wanted)}, but that of {cookie.domain} holds {held}."
        names = ", ".join(list(dict.fromkeys(one.name for one in cookies))[:_OTHERS_NAMED])
        return f"Expected {self._sought(quoted(hide(self.value)))}, but found {f'only {names}' if names else 'none'}."

    def when_met(self, harness: "Harness") -> str:
        return f"Found {self._sought(quoted(harness.passwords.hide(self.value)))}."

    def _sought(self, value: str) -> str:
        place, holding = f" for {self.url}" if self.url else "", "" if self.value is None else f" with {value}"
        return f"{'no' if self.absent else 'the'} cookie {self.name}{place}{holding}"


async def _cookies(harness: "Harness", name: str | None, url: str | None) -> list[Cookie]:
    harness.require_running()
    every = await harness.engine.controls.cookies()
    return sorted(one for one in every if name in (None, one.name) and (url is None or one.is_sent_to(url)))


def _is_allowed(cookie: Cookie, same_site: SameSite | None) -> bool:
    """Firefox applies these rules to a site's cookies, but not in every version to ours."""
    name = cookie.name.lower()
    needs_https = same_site == "none" or name.startswith(("__secure-", "__host-"))
    return (cookie.secure or not needs_https) and not (name.startswith("__host-") and cookie.domain.startswith("."))


def _row(cookie: Cookie) -> str:
    traits = {"secure": cookie.secure, "http-only": cookie.http_only, "persistent": cookie.persistent}
    place = ", ".join([f"{cookie.domain}{cookie.path}", *(name for name, is_so in traits.items() if is_so)])
    return one_line(f"{cookie.name}={cookie.value}  ({place})")


def _address(written: str | None) -> str | None:
    """A bare host means its https site."""
    if written is None:
        return None
    try:
        parts = urlsplit(written if "://" in written else f"https://{written}")
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        host = ""
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", host) or parts.scheme not in ("http", "https"):
        raise UsageError("bad-arguments", f"--url takes an address such as https://example.com/, not {written!r}.")
    return f"{parts.scheme}://{host}{parts.path or '/'}"
