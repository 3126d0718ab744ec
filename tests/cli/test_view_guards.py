"""Whom the page's server answers, and what it refuses."""

import re
import socket
import time
from pathlib import Path

import numpy as np
import pytest
from media import headrace
from viewing import viewed

IDLE = "smoke --size 8x8 --paused"


@pytest.fixture
def view():
    with viewed(IDLE) as job:
        yield job
        assert job.picture()["number"] == 1


def exchange(view, request):
    """All that comes back until the server closes the connection."""
    answer = b""
    with socket.create_connection(("127.0.0.1", view.port), timeout=60) as connection:
        try:
            connection.sendall(request.encode())
            while piece := connection.recv(65536):
                answer += piece
        except ConnectionError:
            pass
    return answer


def listening_address(port):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    (place,) = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
    return socket.inet_ntoa(bytes.fromhex(place[:8])[::-1])


def test_it_listens_on_loopback_with_a_new_secret_each_time(view):
    assert listening_address(view.port) == "127.0.0.1"
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", view.address)
    with viewed(IDLE) as other:
        assert other.root != view.root
        assert view.fetch(other.root).status == 403


def test_every_request_needs_the_whole_secret(view):
    for path in ["/", "/state?run=-1", "/main.js", view.root[:-2] + "/", view.root[:-1] + "x/"]:
        response = view.fetch(path)
        assert response.status == 403
        assert view.root[1:-1].encode() not in response.body
    assert view.fetch("/step", "POST").status == 403
    assert view.fetch(view.root[:-1]).getheader("Location") == view.root


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(view, headers, status):
    assert view.fetch(view.root, headers=headers).status == status


def test_no_file_comes_from_the_disk(view):
    for name in ["../../../etc/passwd", "%2e%2e/main.js", "/etc/passwd", "README.md", "main.js%00"]:
        assert view.fetch(view.root + name).status == 404


def test_the_page_may_load_nothing_from_elsewhere(view):
    page = view.fetch(view.root)
    assert page.getheader("Content-Security-Policy").startswith("default-src 'self';")
    assert b"WebGLRenderer" in view.fetch(view.root + "three.library.js").body


def test_a_command_needs_post_and_sane_numbers(view):
    assert view.fetch(view.root + "step").status == 404
    for query in ["", "x=nan", "x=2", "x=1e999", "x=%ff"]:
        path = f"{view.root}stir?y=0&across=0&down=0&smoke=1&{query}"
        response = view.fetch(path, "POST")
        assert (response.status, response.body[:30]) == (400, b"'x' must be a number from 0 to")


def test_a_command_that_comes_before_the_run_is_kept_for_it(backend):
    with viewed(IDLE, backend) as view:
        view.command("stir", x=0.5, y=0.5, across=0, down=0, smoke=1)
        view.step(2)
        assert "the page changed the job" in view.interrupt()[1]


def keep_sending(connection, line, pause):
    for _ in range(200 if pause else 20_000):
        connection.sendall(line)
        time.sleep(pause)


def test_large_requests_are_refused_without_being_read(view):
    start = f"POST {view.root}step HTTP/1.1\r\nHost: localhost\r\n"
    for header in ["Content-Length: 99999999999", "Transfer-Encoding: chunked"]:
        assert exchange(view, f"{start}{header}\r\n\r\n").startswith(b"HTTP/1.1 413")
    for request in [
        f"{start}A: {'b' * 9000}\r\n\r\n",
        f"GET {view.root}?{'a' * 9000} HTTP/1.1\r\n\r\n",
    ]:
        assert exchange(view, request).startswith((b"HTTP/1.1 400", b"HTTP/1.1 414"))


def test_endless_or_dripping_headers_are_cut_off(view):
    for line, pause in [(b"A: b\r\n" * 1000, 0), (b"A", 0.3)]:
        with socket.create_connection(("127.0.0.1", view.port), timeout=60) as connection:
            connection.sendall(f"GET {view.root} HTTP/1.1\r\n".encode())
            with pytest.raises(ConnectionError):
                keep_sending(connection, line, pause)
    assert view.state()["paused"]


def test_a_connection_carries_one_request(view):
    assert exchange(view, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n" * 3).count(b" 403 ") == 1


def test_silent_connections_are_closed_and_use_few_descriptors(view):
    idle = [socket.create_connection(("127.0.0.1", view.port), timeout=60) for _ in range(300)]
    assert idle[0].recv(1) == b""
    assert len(list(Path(f"/proc/{view.process.pid}/fd").iterdir())) < 100
    for connection in idle:
        connection.close()
    assert not exchange(view, f"GET {view.root} HTTP/1.1\r\nHost: local").startswith(b"HTTP/1.1 2")


def test_an_answer_is_whole_and_not_compressed(view):
    headers = {"Range": "bytes=0-9,0-9", "Accept-Encoding": "br, gzip"}
    assert view.fetch(view.root, headers=headers).body == view.fetch(view.root).body


def test_another_host_is_taken_with_a_warning():
    with viewed(IDLE, "--view-host 0.0.0.0") as view:
        assert listening_address(view.port) == "0.0.0.0"
        assert f"//{socket.gethostname().lower()}:" in view.address
        for host, status in [(socket.gethostname(), 200), ("192.0.2.1", 200), ("a.example", 403)]:
            assert view.fetch(view.root, headers={"Host": host}).status == status
        assert "not encrypted" in view.interrupt()[1]


def test_a_busy_port_is_an_error_before_any_work(view):
    messages = headrace(f"smoke out.npy --view {view.port}", status=1).messages
    assert f"port {view.port} is in use; give another, or --view 0" in messages
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("smoke --view 65536", "not a whole number from 0 to 65535"),
        ("smoke --view=x", "not a whole number from 0 to 65535"),
        ("smoke null --paused", "--paused requires --view"),
        ("smoke --realtime", "OUT is required, except with --view"),
        ("remap --view 0 --map a.npy b.npy in.npy", "put IN and OUT before --map"),
    ],
)
def test_wrong_flags_are_named(arguments, message):
    assert message in headrace(arguments, status=2).messages


def test_a_name_after_the_flag_is_a_file():
    # This mistake shows after IN is found, and before the usual port is taken.
    run = headrace("deinterlace --view in.avi --method bob --preset slow", status=2)
    assert "--preset slow is for" in run.messages


def test_a_name_that_is_not_utf8_is_still_shown():
    name = "caf\udce9.npy"
    np.save(name, np.zeros((2, 4, 4)))
    with viewed("apply", name, "--expr 1 --paused") as view:
        assert view.state()["facts"]["input"] == "caf\ufffd.npy"
