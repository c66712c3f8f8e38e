"""osmia.h, through ctypes, which lets go of the GIL for each call."""

import ctypes
import functools
from ctypes import POINTER, Structure, c_bool, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

FOLDER = Path(__file__).parent / "native"
# Room for an ArrowSchema or an ArrowArray, and where an array has its `release`.
ArrowStruct = c_void_p * 10
RELEASE = 8


class Text(Structure):
    _fields_ = (("data", c_char_p), ("length", c_size_t))


class Part(Structure):
    """A Text that may hold NULs."""

    _fields_ = (("data", c_void_p), ("length", c_size_t))


class Column(Structure):
    _fields_ = (("name", c_char_p), ("heading", c_char_p), ("type", c_char_p))


class Failure(Structure):
    _fields_ = (
        ("message", c_char_p),
        ("hint", c_char_p),
        ("line", c_size_t),
        ("excerpt", c_char_p),
        ("caret", c_size_t),
    )


class Rights(Structure):
    _fields_ = (("reads_only", c_bool), ("others", c_bool * 3), ("lists", c_void_p * 2))


# Each takes a connection, or for `open` a folder, and then these.
SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "open": (c_void_p, []),
    "close": (None, []),
    "set": (c_bool, [c_char_p, c_char_p]),
    "restrict": (None, [POINTER(Rights)]),
    "execute": (c_bool, [Text]),
    "finish": (None, []),
    "cancel": (None, []),
    "column_count": (c_size_t, []),
    "column": (Column, [c_size_t]),
    "arrow_schema": (None, [c_int, c_void_p]),
    "fetch_arrow": (c_bool, [c_int, c_void_p]),
    "add_table": (c_bool, [c_char_p, c_void_p]),
    "plan_tasks": (c_bool, [Text, c_size_t]),
    "task_part": (Part, [c_size_t]),
    "run_task": (c_bool, [Text, Text, c_size_t, c_void_p]),
    "end_tasks": (c_bool, [Text, Text, POINTER(Text), c_size_t]),
    "notice": (c_char_p, [c_size_t]),
    "error": (Failure, []),
}


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(FOLDER / "lib" / "libosmia.so.0"))
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(loaded, f"osmia_{name}")
        function.restype = result
        function.argtypes = [c_void_p, *arguments]
    return loaded


def capsule_pointer(capsule: object, name: bytes) -> int:
    prototype = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)
    return int(prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name))
