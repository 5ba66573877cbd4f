import http.server
import json
import ssl
import subprocess
import threading

import pytest

from cairn import Cairn, CairnUnavailableError


class NoSessions(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "15")
        self.end_headers()
        self.wfile.write(b'{"sessions":[]}')


@pytest.fixture
def private_url(tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), NoSessions) as web:
        web.socket = context.wrap_socket(web.socket, server_side=True)
        threading.Thread(target=web.serve_forever).start()
        yield f"https://127.0.0.1:{web.server_port}"
        web.shutdown()


def test_a_private_certificate_is_trusted_only_when_named(private_url, tmp_path, monkeypatch):
    def sessions(url):
        with Cairn(url, "token", project="shop") as cairn:
            return cairn.sessions()

    with pytest.raises(CairnUnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
        sessions(private_url)
    monkeypatch.setenv("CAIRN_TLS_CA_FILE", str(tmp_path / "cert.pem"))
    assert sessions(private_url) == []

    monkeypatch.delenv("CAIRN_TLS_CA_FILE")
    monkeypatch.setenv("CAIRN_DATA_DIR", str(tmp_path))
    (tmp_path / "server.json").write_text(json.dumps({"url": private_url, "cert_file": str(tmp_path / "cert.pem")}))
    assert sessions(None) == []
