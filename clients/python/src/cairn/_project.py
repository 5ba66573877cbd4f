"""Names the project of a folder, exactly as the `cairn` command does."""

from __future__ import annotations

import codecs
import hashlib
import os
import re
import subprocess
from pathlib import Path

from ._errors import CairnError

_FILE_NAME = ".cairn.yaml"
_MAX_LENGTH = 64
_MAX_CLONE_DEPTH = 8  # local clones may name one another


def project_of(folder: Path) -> str:
    """Gives `CAIRN_PROJECT`, else the name in the nearest `.cairn.yaml`, else one made of the git remote or root."""
    if name := os.environ.get("CAIRN_PROJECT", "").strip():
        return name
    for parent in (folder, *folder.parents):
        if name := _named_in(parent):
            return name
        if (parent / ".git").exists():
            return _of_repository(parent, _MAX_CLONE_DEPTH)
    raise CairnError("no project here: pass project=, set CAIRN_PROJECT, or run in a git repository")


def _named_in(folder: Path) -> str:
    try:
        raw = (folder / _FILE_NAME).read_bytes()
    except OSError:
        return ""
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for line in raw.decode("utf-16" if wide else "utf-8-sig", "replace").splitlines():
        key, _, value = line.partition(":")
        if key.strip(" \t\"'").lower() == "project":
            return re.split(r"\s#", value)[0].strip().strip("\"'")
    return ""


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, timeout=10, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CairnError(f"ask git for the project's name: {error}; pass project= or set CAIRN_PROJECT") from error
    return os.fsdecode(done.stdout).strip()


def _of_repository(root: Path, depth: int) -> str:
    common = (root / _git(root, "rev-parse", "--git-common-dir")).resolve()
    main = common.parent if common.name == ".git" else common
    if name := _named_in(main):
        return name
    lines = _git(root, "config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
    remotes = dict(line.partition(" ")[::2] for line in lines)
    remote = remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
    if not remote or depth == 0:
        return _with_hash(_slug(main.name.removesuffix(".git")), str(main))
    host, colon, _ = remote.partition(":")
    if remote.startswith("file://") or not colon or "/" in host:
        return _of_repository(main / remote.removeprefix("file://"), depth - 1)
    return _of_remote(remote)


def _of_remote(url: str) -> str:
    path = url.partition("://")[2].partition("/")[2] if "://" in url else url.partition(":")[2]
    path = path.lower().strip("/").removesuffix(".git")
    # Azure DevOps and Bitbucket Server add these to one of their two URL forms.
    return _slug(path.replace("/_git/", "/", 1).removeprefix("v3/").removeprefix("scm/"))


def _slug(text: str) -> str:
    name = ""
    for character in text.lower():
        if (character.isascii() and character.isalnum()) or (character in "_-" and name):
            name += character
        elif name and not name.endswith("-"):
            name += "-"
    name = name.rstrip("-")
    return name if text.isascii() and 0 < len(name) <= _MAX_LENGTH else _with_hash(name, text)


def _with_hash(name: str, identity: str) -> str:
    suffix = hashlib.sha256(os.fsencode(identity)).hexdigest()[:8]
    return f"{name[: _MAX_LENGTH - len(suffix) - 1].rstrip('-') or 'project'}-{suffix}"
