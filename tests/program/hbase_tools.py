"""What the tests of HBase share: HBase's own client, table definitions, and a proxy for faults."""

import atexit
import contextlib
import functools
import os
import random
import re
import socket
import struct
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

from conftest import TESTBED

HANDLER = "org.apache.hadoop.hive.hbase.HBaseStorageHandler"
CODECS = ["NONE", "GZ", "SNAPPY", "LZ4", "ZSTD", "BZIP2", "LZO"]
ENCODINGS = ["NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1"]
SMALL_BLOCKS = "@hbase.table.sanity.checks=false"  # which HBase otherwise refuses
ZOOKEEPER_PORT = 2181
SERVER_PORT = 16020
CLUSTER_PORT = 2182
ON_CLUSTER = f"SET hbase.zookeeper.property.clientPort={CLUSTER_PORT};"


def run_folder(service):
    home = os.environ.get("TESTBED_HOME", Path.home() / ".cache" / "osmia-testbed")
    return Path(home) / "run" / service


def root_folder():
    return run_folder("hbase") / "root"


class Shell:
    """HBase's Java client, in one JVM for all the tests. See testbed/hbase/Shell.java."""

    def __init__(self, service):
        self.process = subprocess.Popen(
            [TESTBED, "run", service], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        atexit.register(self.process.stdin.close)

    def __call__(self, *commands):
        self.process.stdin.write("\n".join([*commands, "echo end_of_answer", ""]))
        self.process.stdin.flush()
        lines = []
        while (line := self.process.stdout.readline()) != "end_of_answer\n":
            if not line:
                shell_of.cache_clear()
                raise AssertionError(f"HBase's client failed in {commands[:5]}")
            lines.append(line[:-1])
        return lines


shell_of = functools.cache(Shell)


def hbase(*commands):
    return shell_of("hbase")(*commands)


def cluster(*commands):
    return shell_of("hbase-cluster")(*commands)


def word(data):
    """Bytes as the shell takes them."""
    data = data.encode() if isinstance(data, str) else data
    return "".join(f"\\x{byte:02X}" for byte in data) or "''"


def listed(properties):
    return ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())


def table(name, columns, mapping, stored, properties=None, kind="EXTERNAL", row_format=""):
    """The statement that defines a table over the HBase table `stored`."""
    properties = listed({"hbase.table.name": stored, **(properties or {})})
    return (
        f"CREATE {kind} TABLE {name} ({columns}) {row_format} STORED BY '{HANDLER}'"
        f" WITH SERDEPROPERTIES ('hbase.columns.mapping' = '{mapping}')"
        f" TBLPROPERTIES ({properties});"
    )


def numbers(count):
    """A source of rows whose column `n` goes from 0."""
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (n, unused)) numbers"


def answers(osmia, statements, setup=""):
    """The rows of each statement, all from one process."""
    script = setup + "".join(f"{statement}; SELECT '@@';" for statement in statements)
    text = "".join(f"{line}\n" for line in osmia.rows(script))
    return [part.split("\n")[:-1] for part in text.split("@@\n")[:-1]]


@dataclass
class Traffic:
    rows: int = 0
    bytes: int = 0
    calls: int = 0
    regions: int = 0


def traffic(osmia, query, setup=""):
    """What EXPLAIN ANALYZE says has crossed the wire, in all the query's scans."""
    plan = "\n".join(osmia.rows(f"{setup} EXPLAIN ANALYZE {query}"))
    found = re.findall(r"received: (\d+) rows, (\d+) bytes, in (\d+) calls to (\d+) regions", plan)
    return Traffic(*(sum(map(int, column)) for column in zip(*found, strict=True)))


def varint(number):
    return bytes([number & 0x7F | 0x80]) + varint(number >> 7) if number > 0x7F else bytes([number])


def field(number, data):
    return varint(number << 3 | 2) + varint(len(data)) + data


def receive(connection, size):
    data = connection.recv(size, socket.MSG_WAITALL) if size else b""
    if len(data) < size:
        raise ConnectionError
    return data


def receive_frame(connection):
    return receive(connection, struct.unpack(">I", receive(connection, 4))[0])


def frame(data):
    return struct.pack(">I", len(data)) + data


class Proxy:
    """Stands between Osmia and the ZooKeeper and region server of the service hbase.

    `meddle` is given the number, from 1, and the method of each call on a table. It returns None
    to pass the call on, "cut" to drop the connection halfway through the reply, "mute" to pass
    it on and give no reply, or the name of an exception to answer with.
    """

    def __init__(self, meddle=lambda number, _: None):
        self.meddle = meddle
        self.calls = []
        self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()
        self.listeners = []
        self.server_port = self._listen(self._serve_calls, SERVER_PORT)
        self.setup = (
            "SET hbase.zookeeper.quorum=127.0.0.1:"
            f"{self._listen(self._serve_zookeeper, ZOOKEEPER_PORT)};"
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for listener in self.listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()

    def _listen(self, serve, real_port):
        # A port of as many digits and bytes as the real one can take its place in a message.
        listener = None
        while not listener:
            with contextlib.suppress(OSError):
                listener = socket.create_server(("127.0.0.1", random.randrange(12000, 16000)))
        self.listeners.append(listener)

        def connect(client):
            with (
                contextlib.suppress(OSError),
                client,
                socket.create_connection(("127.0.0.1", real_port)) as server,
            ):
                serve(client, server)

        def accept():
            with contextlib.suppress(OSError):
                while True:
                    client = listener.accept()[0]
                    threading.Thread(target=connect, args=[client], daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return listener.getsockname()[1]

    def _serve_zookeeper(self, client, server):
        real, own = (b"localhost\x10" + varint(port) for port in (SERVER_PORT, self.server_port))
        while True:
            server.sendall(frame(receive_frame(client)))
            client.sendall(frame(receive_frame(server).replace(real, own)))

    def _pass_on(self, request, server):
        with self.lock:
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        server.sendall(frame(request))
        reply = frame(receive_frame(server))
        with self.lock:
            self.at_once -= 1
        return reply

    def _serve_calls(self, client, server):
        server.sendall(receive(client, 6) + frame(receive_frame(client)))
        while True:
            request = receive_frame(client)
            call_id, method = re.match(rb".(\x08.+?)\x1a.(\w+)", request, re.DOTALL).groups()
            action = None
            if b"hbase:meta" not in request:
                with self.lock:
                    self.calls.append(method.decode())
                    action = self.meddle(len(self.calls), method.decode())
            if action not in (None, "cut", "mute"):
                header = call_id + field(2, field(1, f"org.apache.hadoop.hbase.{action}".encode()))
                client.sendall(frame(varint(len(header)) + header))
                continue
            reply = self._pass_on(request, server)
            reply = reply.replace(b"localhost:%d" % SERVER_PORT, b"localhost:%d" % self.server_port)
            if action == "cut":
                client.sendall(reply[: len(reply) // 2])
                return
            if action != "mute":
                client.sendall(reply)
