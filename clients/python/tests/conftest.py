"""Starts the server that CAIRN_BINARY names, once for all tests. Each test has its own project."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import httpx
import pytest

from cairn import Cairn

PATIENCE = 120.0


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


class Server:
    def __init__(self, binary, folder):
        self.binary, self.folder, self.address = binary, folder, free_address()
        self.url = f"http://{self.address}"
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("CAIRN_")}
        self.environment["XDG_STATE_HOME"] = self.environment["XDG_CONFIG_HOME"] = str(folder / "home")

    def start(self):
        command = [self.binary, "up", "--data", self.folder / "data", "--http", self.address, "--nats", free_address()]
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, env=self.environment)
        try:
            eventually(self._ready)
        except AssertionError:
            self.stop()
            raise
        self.token = (self.folder / "data" / "admin.token").read_text().strip()

    def _ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return httpx.get(f"{self.url}/readyz", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)

    def post(self, path, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        response = httpx.post(self.url + path, json=body, headers=headers, timeout=PATIENCE, trust_env=False)
        assert response.is_success, response.text
        return response.json()

    def new_token(self, name, project, kind="person", role="writer"):
        return self.post("/v1/tokens", name=name, kind=kind, role=role, projects=[project])["token"]


@pytest.fixture(scope="session")
def server():
    assert "CAIRN_BINARY" in os.environ, "set CAIRN_BINARY to the path of a cairn binary, or use check.sh"
    running = Server(os.environ["CAIRN_BINARY"], Path(tempfile.mkdtemp(prefix="cairn-python-")))
    running.start()
    yield running
    running.stop()
    shutil.rmtree(running.folder)


@pytest.fixture(autouse=True)
def private_home(server, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("CAIRN_")]:
        monkeypatch.delenv(name)
    for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.fixture
def project():
    return f"test-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def options(server, project):
    return {"url": server.url, "token": server.token, "project": project, "prompt_timeout": PATIENCE}


@pytest.fixture
def cairn(options):
    with Cairn(**options) as client:
        yield client
