import functools
import http.server
import os
import shutil
import subprocess
import sys
import threading

import pytest

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.files import DATA_FOLDER, cache_folder
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.sources import (
    DEMO_FOLDER,
    file_name,
    find_exact_workbook,
    find_workbook,
    official_hash,
)
from tests.support.command import pediabench

CA = QuestionType.CA
NAME = file_name(CA)

pytestmark = pytest.mark.skipif(
    any(DATA_FOLDER.glob("*.xlsx")), reason="workbooks in data/ are found before any download"
)


class Mirror(http.server.SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    folder = tmp_path / "mirror"
    folder.mkdir()
    handler = functools.partial(Mirror, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.folder = [], folder
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("PEDIABENCH_DATA")
        monkeypatch.setenv("PEDIABENCH_MIRROR", f"http://me:hunter2@127.0.0.1:{server.server_port}")
        monkeypatch.chdir(tmp_path)
        yield server
        server.shutdown()


@pytest.fixture
def full_mirror(mirror, official_folder):
    for path in official_folder.glob("*.xlsx"):
        shutil.copyfile(path, mirror.folder / path.name)
    return mirror


def test_fetch_downloads_once(full_mirror):
    first = pediabench("data", "fetch")
    assert (first.code, first.out.count("official")) == (0, 5)
    assert "100%" in first.err
    assert pediabench("data", "fetch").code == 0
    assert len(full_mirror.requests) == 5


def test_the_variable_comes_before_data_and_data_before_the_cache(
    full_mirror, tmp_path, monkeypatch
):
    assert find_workbook(CA).path.is_relative_to(cache_folder())
    for folder in (tmp_path / "data", tmp_path / "我的 数据"):
        shutil.copytree(full_mirror.folder, folder)
    assert find_workbook(CA).path.parent == tmp_path / "data"
    monkeypatch.setenv("PEDIABENCH_DATA", str(tmp_path / "我的 数据"))
    assert find_workbook(CA).path.parent == tmp_path / "我的 数据"


def test_a_damaged_cache_is_replaced(full_mirror):
    find_workbook(CA).path.write_bytes(b"half a file")
    assert find_workbook(CA).sha256 == official_hash(CA)


def test_processes_that_start_together_share_one_download(full_mirror):
    command = [sys.executable, "-m", "pediabench_lm", "data", "fetch"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen(command, env=os.environ, **quiet) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(full_mirror.requests) == 5


def test_a_download_with_another_hash_is_not_kept(mirror):
    shutil.copy(DEMO_FOLDER / NAME, mirror.folder)
    with pytest.raises(PediaBenchError, match="fails the SHA-256 check"):
        find_workbook(CA)
    assert not list(cache_folder().rglob("*.xlsx"))


@pytest.mark.parametrize("listening", [True, False])
def test_a_failed_download_says_what_to_get_and_never_falls_back(mirror, listening):
    if not listening:
        mirror.shutdown()
        mirror.socket.close()
    finished = pediabench("data", "fetch")
    assert (finished.code, finished.out) == (1, "")
    assert ("HTTP 404" if listening else "no connection") in finished.err
    assert all(file_name(kind) in finished.err for kind in QuestionType)
    assert "ACMISLab/PediaBench/a8ac50a" in finished.err
    assert str(cache_folder()) in finished.err
    assert "hunter2" not in finished.err


def test_a_mistyped_data_folder_is_an_error(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        find_workbook(CA, tmp_path / "nowhere")


def test_stored_results_find_their_own_workbook(full_mirror, monkeypatch):
    demo = find_workbook(CA, "demo")
    assert find_exact_workbook(CA, demo.sha256) == demo
    monkeypatch.setenv("PEDIABENCH_DATA", "demo")
    assert find_exact_workbook(CA, official_hash(CA)).sha256 == official_hash(CA)
    with pytest.raises(InputError, match="not the official one"):
        find_exact_workbook(CA, "0" * 64)
