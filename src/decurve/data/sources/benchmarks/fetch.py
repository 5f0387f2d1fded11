"""One file from the web, over verified TLS only."""

import ssl
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import BaseHandler, HTTPSHandler, Request, build_opener

import certifi

from decurve.errors import DecurveError
from decurve.progress import track

_CHUNK = 1 << 20
_TIMEOUT_SECONDS = 60


class _OnlyHttps(BaseHandler):
    """Sees every request before it is sent, also those that a redirect makes."""

    def default_open(self, request: Request) -> Any:
        if request.type != "https":
            raise ValueError(f"{request.full_url} is not an https address")


def fetch(url: str, file: Path) -> None:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # python.org's build for Macs has no roots.
    opener = build_opener(_OnlyHttps, HTTPSHandler(context=context))
    try:
        with opener.open(url, timeout=_TIMEOUT_SECONDS) as response, file.open("wb") as out:
            size = int(response.headers.get("Content-Length", 0))
            with track(f"Downloading {file.name}", size or 1) as task:
                while chunk := response.read(_CHUNK):
                    out.write(chunk)
                    task.advance(len(chunk) if size else 0, f"{out.tell() / 1e6:.0f} MB")
            if out.tell() < size:
                raise ValueError(f"it broke off after {out.tell():,} of {size:,} bytes")
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", None) or error
        status = f"{error.code} " if hasattr(error, "code") else ""
        raise DecurveError(f"Cannot download {url}: {status}{reason}.") from error
