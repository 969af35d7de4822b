"""`simrl data dmcgb` against a server on loopback."""

import hashlib
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from simrl.envs import dmcgb as official

FILES = {"color_easy.pt": b"colours" * 100, "video_easy/video0.mp4": b"frames" * 1000}


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path[1:]
            served.requests.append(name)
            if name not in served.files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(served.files[name])))
            self.end_headers()
            self.wfile.write(served.files[name][: served.cut])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.requests, served.cut = dict(FILES), [], None
        served.command = ("data", "dmcgb", "--data_dir", "my data", "--url", f"http://127.0.0.1:{served.server_port}")
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture
def small_manifest(monkeypatch):
    blob = subprocess.check_output(["git", "hash-object", "--stdin"], input=FILES["video_easy/video0.mp4"])
    hashes = [
        {"sha256": hashlib.sha256(FILES["color_easy.pt"]).hexdigest()},
        {"sha256": "-", "git_blob": blob.decode().strip()},
    ]
    monkeypatch.setattr(official, "manifest", lambda: dict(zip(FILES, hashes, strict=True)))


def stored(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_fetches_only_what_is_missing_or_wrong(simrl, server, small_manifest, tmp_path):
    assert "All 2" in simrl(*server.command)
    (tmp_path / "my data/color_easy.pt").write_text("damaged")
    simrl(*server.command)
    assert stored(tmp_path / "my data") == FILES and server.requests == [*FILES, "color_easy.pt"]


@pytest.mark.parametrize("fault", ["missing", "cut off", "altered"])
def test_a_bad_download_is_named_and_leaves_only_good_files(refusal, server, small_manifest, tmp_path, fault):
    if fault == "missing":
        del server.files["video_easy/video0.mp4"]
    elif fault == "altered":
        server.files["video_easy/video0.mp4"] = b"framed" * 1000
    else:
        server.cut = 1000
    message = refusal(*server.command)
    assert "video0.mp4" in message and ("404" if fault == "missing" else fault) in message
    assert stored(tmp_path / "my data") == {"color_easy.pt": FILES["color_easy.pt"]}


def test_the_real_manifest_accepts_the_official_files(dmcgb, server, tmp_path, monkeypatch):
    assert len(official.manifest()) == 112
    present = {name: row for name, row in official.manifest().items() if (dmcgb / name).exists()}
    server.files = {name: (dmcgb / name).read_bytes() for name in present}
    # By the git blob id, which is all that a few files have; the modes' tests go by SHA-256.
    monkeypatch.setattr(official, "manifest", lambda: {name: row | {"sha256": "-"} for name, row in present.items()})
    assert list(official.download(tmp_path / "copy", server.command[-1])) == list(present) != []
