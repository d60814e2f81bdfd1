"""A cookie, as both families keep it."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

SameSite = Literal["lax", "strict", "none"]


@dataclass(frozen=True, order=True)
class Cookie:
    """`domain` begins with a dot if the cookie goes to subdomains too. `persistent`: it outlasts a restart."""

    domain: str
    path: str
    name: str
    value: str
    secure: bool = False
    http_only: bool = False
    persistent: bool = False

    def is_sent_to(self, url: str) -> bool:
        parts = urlsplit(url)
        host, path = parts.hostname or "", parts.path or "/"
        fits_host = f".{host}".endswith(self.domain) if self.domain.startswith(".") else host == self.domain.strip("[]")
        fits_path = path == self.path or path.startswith(f"{self.path.rstrip('/')}/")
        return fits_host and fits_path and (parts.scheme == "https" or not self.secure)
