"""What a part of a request may say, once the usual encodings are undone."""

import base64
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_to_bytes

_LAYERS, _LARGEST, _MOST_READINGS = 4, 4_000_000, 400
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{14,}")
_HEX = re.compile(rb"(?:[0-9a-fA-F]{2}){12,}")
_GZIP = re.compile(rb"\x1f\x8b\x08")
_JSON_ESCAPE = re.compile(rb'\\u00([0-7][0-9a-fA-F])|\\([/"])')
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def readings(content: bytes) -> Iterator[tuple[tuple[str, ...], bytes]]:
    """The content itself, and then each decoding with the names of its encodings, the outermost first."""
    pending: list[tuple[tuple[str, ...], bytes]] = [((), content)]
    seen = {content}
    for names, text in pending:
        yield names, text
        for name, decoded in _decodings(text) if len(names) < _LAYERS else ():
            if decoded and decoded not in seen and len(seen) < _MOST_READINGS:
                seen.add(decoded)
                pending.append(((*names, name), decoded))


def _decodings(text: bytes) -> Iterator[tuple[str, bytes]]:
    yield from (("compressed", one) for one in _inflated(text))
    if b"%" in text or b"+" in text:
        yield "URL-encoded", unquote_to_bytes(text)
        yield "URL-encoded", unquote_to_bytes(text.replace(b"+", b" "))
    yield "JSON", _JSON_ESCAPE.sub(lambda found: found[2] or bytes.fromhex(found[1].decode()), text)
    runs = _BASE64.findall(text)
    # A run may begin with something else, such as a path. Each of the four starts is tried.
    for start in range(4):
        decoded = [_from_base64(run[start:]) for run in runs]
        yield "base64", b"\n".join(decoded)
        yield from (("base64", one) for one in decoded if len(runs) > 1 and any(_inflated(one)))
    yield "hex", b"\n".join(bytes.fromhex(run.decode()) for run in _HEX.findall(text))


def _from_base64(run: bytes) -> bytes:
    whole = run[:-1] if len(run) % 4 == 1 else run
    return base64.b64decode(whole.translate(_FROM_URL_SAFE) + b"==")


def _inflated(content: bytes) -> Iterator[bytes]:
    """zlib, raw deflate, and gzip, which may stand inside a multipart body. A body that was cut gives its start."""
    starts = [(0, zlib.MAX_WBITS), (0, -zlib.MAX_WBITS)]
    starts += [(found.start(), zlib.MAX_WBITS | 16) for found in _GZIP.finditer(content)][:8]
    for start, bits in starts:
        with suppress(zlib.error):
            yield zlib.decompressobj(bits).decompress(content[start:], _LARGEST)
