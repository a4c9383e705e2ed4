"""Downloads, against a server on this machine only."""

import functools
import hashlib
import os
import threading
import time
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from lutbench.assets import ASSETS, Asset, HubAsset, NotDownloaded, cache_folder
from lutbench.errors import LutbenchError

CONTENT = b"one\ntwo\n"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves a folder, and points every asset at it."""
    folder, requests = tmp_path / "served", []
    folder.mkdir()
    (folder / "table").write_bytes(CONTENT)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def log_error(self, *_):
            pass

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("LUTBENCH_ASSETS", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{http.server_port}"
        for name, asset in ASSETS.items():
            local = Asset(asset.name, asset.file, f"{address}/{asset.file}", asset.size, asset.sha256, asset.text)
            monkeypatch.setitem(ASSETS, name, local)
        table = Asset("a table", "lab/table", f"{address}/table", 8000, CHECKSUM)
        monkeypatch.setitem(ASSETS, "table", table)
        yield SimpleNamespace(folder=folder, requests=requests, table=table)
        http.shutdown()


def test_a_file_is_announced_and_downloaded_once(cli, server):
    assert "to fetch" in cli("fetch", "table", "--list").out
    assert "Downloading a table (8 kB) from http://127.0.0.1" in cli("fetch", "table").err
    assert server.table.path().read_bytes() == CONTENT
    assert server.requests == ["/table"]


def test_a_wrong_download_is_refused_and_not_kept(server):
    (server.folder / "table").write_bytes(b"<html>Please sign in</html>")
    with pytest.raises(LutbenchError, match="checksum differs"):
        server.table.path()
    assert not any((cache_folder() / "lab").iterdir())


def test_a_damaged_cache_heals(server):
    server.table.path().write_bytes(b"on")
    assert server.table.path().read_bytes() == CONTENT


def test_fetch_fills_a_folder_that_then_serves_offline(cli, server, tmp_path, monkeypatch):
    failure = cli("fetch", "niqe", "table", "--to", tmp_path / "own", status=1).err
    assert "1 of 2 files are missing: niqe" in failure
    monkeypatch.setenv("LUTBENCH_ASSETS", str(tmp_path / "own"))
    assert server.table.path() == tmp_path / "own/lab/table"

    server.table.path().write_bytes(CONTENT.replace(b"\n", b"\r\n"))
    assert replace(server.table, text=True).path() == tmp_path / "own/lab/table"
    with pytest.raises(LutbenchError, match="own/lab/table is not a table"):
        server.table.path()


def test_a_mistyped_folder_is_named(server, monkeypatch):
    monkeypatch.setenv("LUTBENCH_ASSETS", "no/such")
    with pytest.raises(LutbenchError, match="'no/such', which is not a folder"):
        server.table.path()


def test_niqe_and_brisque_fetch_their_parameters_and_never_fall_back(cli, server, shared):
    command = "score", shared / "metrics/images/goldhill.gif", "--metrics", "niqe,brisque"
    failure = cli(*command, status=1)
    assert "cannot download LIVE's NIQE parameters" in failure.err
    assert "LUTBENCH_ASSETS" in failure.err
    assert not failure.out
    for name in "live_niqe", "live_brisque":
        (server.folder / name).symlink_to(shared / "metrics" / name)
    assert "brisque  8.425" in cli(*command).out


def test_a_download_that_breaks_off_is_not_kept(server, monkeypatch):
    monkeypatch.setattr(SimpleHTTPRequestHandler, "copyfile", lambda _, source, to: to.write(source.read(3)))
    with pytest.raises(NotDownloaded):
        replace(server.table, sha256="").path()
    assert not any((cache_folder() / "lab").iterdir())


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Large weights in the Hub's cache, laid out as it does, and no way to download."""
    content, revision = b"weights!" * 2**20, "0" * 40
    checksum = hashlib.sha256(content).hexdigest()
    blob, link = (tmp_path / "models--lab--net" / end for end in (f"blobs/{checksum}", f"snapshots/{revision}/weights"))
    for path in blob, link:
        path.parent.mkdir(parents=True)
    blob.write_bytes(content)
    link.symlink_to(blob)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("LUTBENCH_ASSETS", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    asset = HubAsset("a net", "net/weights", "lab/net", len(content), checksum, revision=revision)
    return SimpleNamespace(asset=asset, link=link, content=content)


def zero_a_part_and_keep_the_dates(path):
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(1_000_000)
        file.write(bytes(200_000))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_hub_file_in_the_cache_needs_no_network_and_is_read_once_a_day(hub, monkeypatch):
    reads, digest, now = [], hashlib.file_digest, time.time()
    monkeypatch.setattr(hashlib, "file_digest", lambda *arguments: reads.append(1) or digest(*arguments))
    assert hub.asset.path() == hub.asset.path() == hub.link
    assert len(reads) == 1
    monkeypatch.setattr(time, "time", lambda: now + 25 * 3600)
    hub.asset.path()
    assert len(reads) == 2


@pytest.mark.parametrize("pinned", [True, False])
def test_damaged_hub_weights_are_never_used(hub, monkeypatch, pinned):
    asset = hub.asset if pinned else replace(hub.asset, sha256="")
    zero_a_part_and_keep_the_dates(asset.path())
    with pytest.raises(NotDownloaded):
        asset.path()

    def download(*_, force_download, **__):
        if force_download:
            hub.link.write_bytes(hub.content)
        return hub.link

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert asset.path().read_bytes() == hub.content


def test_damaged_weights_in_the_users_folder_are_named(hub, tmp_path, monkeypatch):
    hub.asset.copy_to(tmp_path / "own")
    monkeypatch.setenv("LUTBENCH_ASSETS", str(tmp_path / "own"))
    zero_a_part_and_keep_the_dates(hub.asset.path())
    with pytest.raises(LutbenchError, match="own/net/weights is not a net"):
        hub.asset.path()
