"""Where links are served, and who can therefore reach them."""

import re
import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

from orchestrator.errors import Refusal, UsageError

Address = IPv4Address | IPv6Address
LOOPBACK = IPv4Address("127.0.0.1")


@dataclass(frozen=True)
class Binding:
    """Port 0 leaves the choice to us."""

    address: Address = LOOPBACK
    port: int = 0

    @classmethod
    def parse(cls, written: str) -> "Binding":
        with_port = re.fullmatch(r"(\[.*\]|[^:]*):(\d{1,5})", written.strip())
        host, port = (with_port[1], int(with_port[2])) if with_port else (written.strip(), 0)
        address = LOOPBACK if host == "localhost" else address_in(host.strip("[]"))
        if address is None or port > 65535:
            advice = "an IP address of this computer, with or without a port, such as 192.168.1.20:8080"
            raise UsageError("bad-arguments", f"--bind must be {advice}, not {written!r}.")
        return cls(address, port)

    def listen(self) -> socket.socket:
        try:
            return socket.create_server((str(self.address), self.port), family=_family(self.address))
        except OSError as error:
            where = f"{bracketed(self.address)}:{self.port}" if self.port else str(self.address)
            raise Refusal(
                "port-unavailable",
                f"Links cannot be served at {where} ({str(error.strerror).partition(' (')[0]}): "
                "free it, or choose another with --bind ADDRESS:PORT.",
            ) from error

    @property
    def origin(self) -> str:
        address = _own_address(self.address) if self.address.is_unspecified else self.address
        return f"http://{bracketed(address)}:{self.port}"

    @property
    def reach(self) -> str:
        if self.address.is_loopback:
            return "Only someone on this computer can open it. For others, use --bind ADDRESS or --out DIR."
        where = "this computer, on any of its networks," if self.address.is_unspecified else str(self.address)
        return (
            f"Anyone who has the link and can reach {where} can open it and download the packages. "
            "It is plain HTTP, so others on the network can read it too."
        )


def address_in(text: str) -> Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None


def bracketed(address: Address) -> str:
    return f"[{address}]" if address.version == 6 else str(address)


def _family(address: Address) -> socket.AddressFamily:
    return socket.AF_INET6 if address.version == 6 else socket.AF_INET


def _own_address(everywhere: Address) -> Address:
    """One that another computer could use, if there is one."""
    import psutil

    cards = psutil.net_if_addrs().values()
    own = [ip_address(one.address) for card in cards for one in card if one.family == _family(everywhere)]
    return min(own, key=lambda address: (address.is_loopback, address.is_link_local), default=everywhere)
