"""Models come from the Hugging Face mirror that the user names."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT = "a" * 40
CONFIG = b'{"from": "the mirror"}'
ETAG = hashlib.sha1(CONFIG).hexdigest()
# A process of its own, since the hub's library reads its address once, on import.
FETCH = """
from agent.models.store import ModelStore
from agent.settings import load_settings

ModelStore(load_settings().models).prepare(
    "team/model", "copy", lambda source, _: print((source / "config.json").read_text())
)
"""


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        body = CONFIG
        if "/tree/" in self.path:
            listed = {"type": "file", "path": "config.json", "size": len(CONFIG), "oid": ETAG}
            body = json.dumps([listed]).encode()
        elif self.path.startswith("/api/"):
            files = [{"rfilename": "config.json"}]
            body = json.dumps({"id": "team/model", "sha": COMMIT, "siblings": files}).encode()
        self.send_response(200)
        for header in ("Content-Length", len(body)), ("X-Repo-Commit", COMMIT), ("ETag", ETAG):
            self.send_header(*header)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def mirror():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("source", ["environment", ".env"])
def test_the_mirror_is_used(mirror, tmp_path, source):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {
        "HF_HUB_ETAG_TIMEOUT": "1500000000",  # more than a socket can wait
        "HF_HOME": str(tmp_path / "hub"),
        "SAYSO_HOME": str(tmp_path),
        "SAYSO_MODELS": str(tmp_path / "models"),
        "no_proxy": "127.0.0.1",
    }
    if source == ".env":
        (tmp_path / ".env").write_text(f"HF_ENDPOINT={mirror}")
    else:
        environment["HF_ENDPOINT"] = mirror
    printed = subprocess.check_output([sys.executable, "-c", FETCH], env=environment)
    assert printed.strip() == CONFIG
