"""Made-up recordings."""

import base64
import json

SITE = "https://shop.test"


def entry(url, body="", *, method="GET", status=200, kind="text/html", asked=None, headers=None, sent=None, **more):
    """`body` is None for one that the export has left out, and bytes for one in base64."""
    content = {"mimeType": kind, "size": 99 if body is None else len(body)}
    if isinstance(body, bytes):
        content |= {"text": base64.b64encode(body).decode(), "encoding": "base64"}
    elif body is not None:
        content["text"] = body
    request = {"method": method, "url": url if "://" in url else SITE + url, "headers": _pairs(asked)}
    if sent is not None:
        request["postData"] = {"mimeType": "text/plain", "text": sent}
    response = {"status": status, "headers": _pairs(headers), "content": content}
    return {"startedDateTime": "2026-01-05T10:00:00.000Z", "request": request, "response": response, **more}


def api(url, body, **more):
    return entry(url, body if isinstance(body, str) else json.dumps(body), kind="application/json", **more)


def write(path, *entries, **log):
    path.write_text(json.dumps({"log": {"version": "1.2", "entries": entries, **log}}))
    return path


def _pairs(headers):
    items = headers.items() if isinstance(headers, dict) else headers or ()
    return [{"name": name, "value": value} for name, value in items]
