"""The ways into Osmia besides the command line, each with a connection that stays open."""

import ctypes
import importlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from measure import Osmia, Rows

import server

Interface = Callable[[str], Rows]
PACKAGE = Path(__file__).resolve().parent.parent / "python" / "osmia"


class Text(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_size_t))


def fetch_text(library: ctypes.CDLL, connection: ctypes.c_void_p, statement: str) -> Rows:
    encoded = ctypes.create_string_buffer(statement.encode())
    succeeded = library.osmia_execute(connection, Text(ctypes.addressof(encoded), len(encoded) - 1))
    text, piece = b"", Text()
    while succeeded and (succeeded := library.osmia_fetch_text(connection, ctypes.byref(piece))):
        if not piece.length:
            return [line.split("\t") for line in text.decode().splitlines()]
        text += ctypes.string_at(piece.data, piece.length)
    raise SystemExit(f"the C library failed on {statement[:200]}")


@contextmanager
def open_library(osmia: Osmia) -> Iterator[Interface]:
    library = ctypes.CDLL(str(osmia.program.with_name("libosmia.so.0")))
    library.osmia_open.restype = ctypes.c_void_p
    library.osmia_execute.restype = library.osmia_fetch_text.restype = ctypes.c_bool
    connection = ctypes.c_void_p(library.osmia_open(bytes(osmia.warehouse)))
    yield partial(fetch_text, library, connection)
    library.osmia_close(connection)


@contextmanager
def open_python(osmia: Osmia) -> Iterator[Interface]:
    """Lays the package out as its wheel has it, over the library that was built."""
    with tempfile.TemporaryDirectory() as folder:
        package = shutil.copytree(PACKAGE, Path(folder) / "osmia", ignore=lambda *_: ["native"])
        (package / "native").mkdir()
        (package / "native" / "lib").symlink_to(osmia.program.parent)
        sys.path.insert(0, folder)
        with importlib.import_module("osmia").connect(osmia.warehouse) as connection:
            yield lambda statement: connection.execute(statement).fetchall()
        sys.path.remove(folder)


@contextmanager
def open_interfaces(osmia: Osmia, folder: Path) -> Iterator[dict[str, Interface]]:
    """The server may read the tables in the folder."""
    build = ["cmake", "--build", str(osmia.program.parent), "--target", "osmia_shared"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    with (
        server.started(osmia, folder) as (port, _),
        server.connect(port) as client,
        open_python(osmia) as python,
        open_library(osmia) as library,
    ):
        yield {"Server": partial(server.fetch, client), "Python": python, "C library": library}
