"""Finds a server and its token, exactly as the `cairn` command does."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

_DEFAULT_URL = "http://127.0.0.1:7700"


@dataclass(frozen=True)
class Server:
    url: str
    token: str = field(repr=False)
    # Names the server and whoever is signed in to it, and stays the same while a local server is down.
    identity: str = field(repr=False)
    # Authorities to trust besides the usual ones; or, for a local server, its own certificate and no other.
    ca_file: str = ""
    cert_file: str = ""


def find_server(url: str | None, token: str | None) -> Server:
    """Completes what was given from the environment, the saved login and the local server, in that order.

    A stored token is used only with the server that it was stored for.
    """
    url = (url or os.environ.get("CAIRN_URL", "")).strip().rstrip("/")
    if url and "://" not in url:
        url = f"http://{url}"
    token = (token or os.environ.get("CAIRN_TOKEN", "")).strip()
    ca_file, cert_file = os.environ.get("CAIRN_TLS_CA_FILE", ""), ""
    login = _read_object(_folder("XDG_CONFIG_HOME", ".config") / "login.json")
    if login.get("url") and url in ("", login["url"]):
        url, token = login["url"], token or login.get("token", "")
        ca_file = ca_file or login.get("ca_file", "")

    data = Path(os.environ.get("CAIRN_DATA_DIR") or _folder("XDG_DATA_HOME", ".local/share"))
    identity = f"{url or data}\n{token}"
    local = _read_object(data / "server.json")
    if local.get("url") and url in ("", local["url"]):
        url, token = local["url"], token or _read(data / "admin.token").strip()
        cert_file = local.get("cert_file", "")
    return Server(url or _DEFAULT_URL, token, identity, ca_file, cert_file)


def state_folder() -> Path:
    return _folder("XDG_STATE_HOME", ".local/state") / "python-spool"


def _folder(variable: str, under_home: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(f"~/{under_home}")) / "cairn"


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""


def _read_object(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(_read(path)))
    except (ValueError, TypeError):  # a damaged file is as good as none
        return {}
