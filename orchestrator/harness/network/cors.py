"""CORS at the proxy: the headers of a route's answers, and why a browser may not read an answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from orchestrator.harness.network.rules import Route

_ORIGIN, _CREDENTIALS = "access-control-allow-origin", "access-control-allow-credentials"
_METHODS, _HEADERS = "access-control-allow-methods", "access-control-allow-headers"
_ASKED_METHOD, _ASKED_HEADERS = "access-control-request-method", "access-control-request-headers"
_ALWAYS_ALLOWED = ("GET", "HEAD", "POST")


def method_asked_for(method: str, asked: Mapping[str, str]) -> str | None:
    """A preflight asks on behalf of the request that is to follow. None for any other request."""
    return asked.get(_ASKED_METHOD) if method == "OPTIONS" else None


def route_headers(route: Route, asked: Mapping[str, str]) -> dict[str, str]:
    own = {name.lower(): value for name, value in route.headers}
    scheme = asked.get("origin", "").partition("://")[0]
    if scheme.endswith("-extension") and own.get(_ORIGIN, "").startswith(f"{scheme}://"):
        own[_ORIGIN] = asked["origin"]  # Its id here is not the one that its users have.
    if not route.cors:
        return own
    exposed = {"access-control-expose-headers": ", ".join(own)} if own else {}
    return _for_any_origin(asked) | exposed | own


def preflight_headers(route: Route, asked: Mapping[str, str]) -> dict[str, str]:
    """A server that allows an origin is taken to allow its methods and headers, unless the route lists them.

    A route that gives no answer lets the request come, so that a test can see it.
    """
    own = {name: value for name, value in route_headers(route, asked).items() if name.startswith("access-control-")}
    if route.abort:
        own = _for_any_origin(asked)
    return {_METHODS: asked[_ASKED_METHOD], _HEADERS: asked.get(_ASKED_HEADERS, "*"), **own} if _ORIGIN in own else {}


def _for_any_origin(asked: Mapping[str, str]) -> dict[str, str]:
    return {_ORIGIN: asked.get("origin", "*"), _CREDENTIALS: "true"}


@dataclass(frozen=True)
class Answered:
    """A request, and the head of the answer that the user's files gave it. Headers' names are in lower case."""

    time: float
    method: str
    url: str
    asked: Mapping[str, str]
    status: int
    headers: Mapping[str, str]

    @property
    def is_preflight(self) -> bool:
        return method_asked_for(self.method, self.asked) is not None

    def objection(self, *, with_credentials: bool) -> str | None:
        """Why a script that CORS binds may not go on. A host permission lifts that, which a request does not show."""
        if "origin" not in self.asked:
            return None
        answer = "the answer to its preflight" if self.is_preflight else "the answer"
        fault = self._about_the_origin(with_credentials) or self._about_the_preflight(with_credentials)
        return fault and f"{answer} {fault}"

    def _about_the_origin(self, with_credentials: bool) -> str | None:
        allowed = self.headers.get(_ORIGIN)
        if allowed is None:
            return "has no Access-Control-Allow-Origin header"
        if allowed not in ("*", self.asked["origin"]):
            return f"allows only the origin {allowed}"
        if with_credentials and allowed == "*":
            return "allows the origin *, which does not count for a request with credentials"
        if with_credentials and self.headers.get(_CREDENTIALS) != "true":
            return "does not allow credentials"
        return None

    def _about_the_preflight(self, with_credentials: bool) -> str | None:
        def lacking(wanted: list[str], listed: str) -> list[str]:
            allowed = _words(listed)
            return [] if "*" in allowed and not with_credentials else [one for one in wanted if one not in allowed]

        if not self.is_preflight:
            return None
        if not 200 <= self.status < 300:
            return f"has status {self.status}"
        method = self.asked[_ASKED_METHOD]
        if method not in _ALWAYS_ALLOWED and lacking([method], self.headers.get(_METHODS, "")):
            return f"does not allow the method {method}"
        headers = lacking(_words(self.asked.get(_ASKED_HEADERS, "").lower()), self.headers.get(_HEADERS, "").lower())
        return f"does not allow the header {headers[0]}" if headers else None


def _words(listed: str) -> list[str]:
    return re.findall(r"[^\s,]+", listed)
