import functools
import http.server
import multiprocessing
import threading

import pytest

import report


@pytest.fixture
def url(tmp_path):
    (tmp_path / "page").write_text("hello")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_status(url):
    assert report.status(f"{url}/page") == 200


def test_in_other_processes(url):
    with multiprocessing.get_context("forkserver").Pool(2) as pool:
        assert pool.map(report.status, [f"{url}/page", f"{url}/missing"]) == [200, 404]
