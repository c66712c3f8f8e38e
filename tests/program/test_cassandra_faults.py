"""Cassandra in trouble: behind a proxy that spoils replies, and on two nodes of which one dies."""

import contextlib
import socket
import socketserver
import struct
import subprocess
import threading
import time

import pytest
from conftest import testbed
from stores import cassandra_ddl, new_name, numbers

EXECUTE, BATCH = 0x0A, 0x0D
OVERLOADED, WRITE_TIMEOUT, READ_TIMEOUT, INVALID = 0x1001, 0x1100, 0x1200, 0x2200
TOTALS = "SELECT count(*), count(DISTINCT k), sum(k) FROM t"


def read_frame(stream):
    header = stream.read(9)
    return header and header + stream.read(int.from_bytes(header[5:], "big"))


class Relay(socketserver.StreamRequestHandler):
    """Passes on one request at a time. The server's `fault` may give a code to refuse it with."""

    def handle(self):
        with socket.create_connection(("127.0.0.1", 9042)) as node, contextlib.suppress(OSError):
            replies = node.makefile("rb")
            while request := read_frame(self.rfile):
                fault = self.server.fault(request) if request[4] in (EXECUTE, BATCH) else None
                if fault in (None, WRITE_TIMEOUT, "close", "silence"):
                    node.sendall(request)
                    reply = read_frame(replies)
                if fault == "close":
                    return
                if isinstance(fault, int):
                    body = struct.pack(">IH", fault, 7) + b"on test"
                    reply = b"\x84\0" + request[2:4] + struct.pack(">BI", 0, len(body)) + body
                if fault != "silence":
                    self.wfile.write(reply)


@pytest.fixture
def proxy(osmia):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = server.disable_nagle_algorithm = True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        options = {"port": server.server_address[1], "timeout_seconds": 1, "compression": "lz4"}
        try:
            osmia.rows(
                cassandra_ddl("t", "k int, v string", new_name(), host="127.0.0.1", **options)
            )
            yield server
        finally:
            server.shutdown()


@pytest.mark.needs("cassandra")
def test_timeouts_and_overload_lose_no_row(osmia, proxy):
    for refusal, statement, expected in (
        (WRITE_TIMEOUT, f"INSERT INTO t SELECT n, 'x' FROM {numbers(5000)}", []),
        (READ_TIMEOUT, TOTALS, ["5000\t5000\t12497500"]),
    ):
        faults = iter(
            [None, OVERLOADED, refusal, None, "close", OVERLOADED, None, "silence", refusal]
        )
        proxy.fault = lambda _, faults=faults: next(faults, None)
        assert osmia.rows(statement) == expected
        assert next(faults, "all used") == "all used"


@pytest.mark.needs("cassandra")
def test_failures_say_what_became_of_the_rows(osmia, proxy):
    seen = []
    proxy.fault = lambda request: seen.append(request[9:]) or WRITE_TIMEOUT
    message = osmia.error("SET cassandra.retry.seconds=1; INSERT INTO t VALUES (1, 'x'), (2, 'y')")
    assert "gave up after" in message and "0 were written, 2 may have been" in message
    assert len(seen) > 2 and len(set(seen)) == 1
    proxy.fault = lambda _: INVALID
    assert "0 were written, 0 may have been" in osmia.error("INSERT INTO t VALUES (3, 'x')")


def test_nothing_listening(osmia):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        message = osmia.error(
            cassandra_ddl("t", "k int", "t", host="127.0.0.1", port=unused.getsockname()[1])
        )
    assert "cannot connect to 127.0.0.1" in message and "check cassandra.host" in message


def pair(*words):
    return testbed("run", "cassandra-pair", *words, stdin=subprocess.DEVNULL).strip()


def run_around(osmia, statements, event):
    """Each statement's script stops after some rows, until the event has happened."""
    wait = 'system("mktemp paused/XXXX >/dev/null; until [ -e resumed ]; do sleep 0.05; done")'
    osmia.write("pause.awk", f"{{ print }} NR == 2500 {{ {wait} }}")
    (osmia.folder / "paused").mkdir()
    processes = [osmia.start("-S", "-e", f"SET osmia.threads=1; {sql}") for sql in statements]
    try:
        while len(osmia.files("paused")) < len(processes):
            assert all(process.poll() is None for process in processes)
            time.sleep(0.02)
        event()
    finally:
        osmia.write("resumed", "")
    return [process.communicate(timeout=180) for process in processes]


@pytest.mark.needs("cassandra-pair")
def test_passwords_tls_failover_and_restart(osmia):
    user, stored = new_name(), new_name()
    pair(f"CREATE ROLE {user} WITH LOGIN = true AND PASSWORD = 'hive-less'")
    login = {"host": "127.0.0.3,127.0.0.2", "port": 9142, "username": user, "password": "hive-less"}
    secure = {
        **login,
        "ssl_ca_file": pair("certificate"),
        "ks_repfactor": 2,
        "consistency_level": "ALL",
        "page_size": 100,
    }
    for options, cause in (
        ({"host": "127.0.0.2", "port": 9142}, "asks for a user and a password"),
        ({**login, "password": "not-that"}, "password are incorrect"),
        ({**login, "ssl": "true"}, "is not trusted: self-signed"),
        ({**secure, "ssl_server_name": "other.example"}, "is not trusted: hostname mismatch"),
    ):
        message = osmia.error(cassandra_ddl("t", "k int", stored, **options))
        assert cause in message and "not-that" not in message
    osmia.rows(f"""{cassandra_ddl("full_table", "k int, v string", stored, **secure)}
        {cassandra_ddl("any_node", "", stored, **{**secure, "consistency_level": "ONE"})}
        {cassandra_ddl("t", "k int, v string", new_name(), **secure)}
        INSERT INTO full_table SELECT n, 'x' FROM {numbers(6000)}""")

    def restart():
        pair("kill", "3")
        pair("start", "3")

    paused = (
        "SELECT TRANSFORM (n, repeat('x', 600)) USING 'awk -f pause.awk' AS (k int, v string) FROM"
    )
    scan = TOTALS.replace("FROM t", f"FROM ({paused} (SELECT k AS n FROM {{}}) keys) copied")
    statements = [
        scan.format("any_node"),
        scan.format("full_table"),
        f"INSERT INTO t {paused} {numbers(6000)}; {TOTALS}",
    ]
    assert run_around(osmia, statements, restart) == [("6000\t6000\t17997000\n", "")] * 3
