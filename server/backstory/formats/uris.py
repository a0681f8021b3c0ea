"""File URIs, as editors and agents spell them."""

import os
import re
from urllib.parse import unquote, urlsplit


def spelled_path(uri: str, *, windows: bool = os.name == "nt") -> str | None:
    try:
        scheme, host, path, *_ = urlsplit(uri.replace("?", "%3F"), allow_fragments=False)
    except ValueError:
        return None
    if scheme.lower() != "file":
        return None
    path = unquote(path, errors="surrogateescape")
    if drive := re.match(r"/([A-Za-z]):", path):
        path = f"{'' if windows else '/'}{drive[1].upper()}{path[2:]}"
    return path if host in ("", "localhost") else f"//{host}{path}"
