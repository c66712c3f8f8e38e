"""Statements whose tasks another scheduler runs."""

import ctypes
import itertools
from collections.abc import Iterator, Sequence

import pyarrow

from osmia import _native
from osmia._connection import Connection, Cursor


def text(data: bytes) -> _native.Text:
    return _native.Text(data, len(data))


def parts(connection: Connection) -> list[bytes]:
    each = (connection._call("task_part", index) for index in itertools.count())
    given = itertools.takewhile(lambda part: part.length, each)
    return [ctypes.string_at(part.data, part.length) for part in given]


def plan(connection: Connection, statement: str, slot_count: int) -> tuple[bytes, list[bytes]]:
    """The job and its tasks."""
    connection._check("plan_tasks", text(statement.encode()), slot_count)
    job, *tasks = parts(connection)
    return job, tasks


def read(connection: Connection, job: bytes, task: bytes) -> Iterator[pyarrow.RecordBatch]:
    connection._check("run_task", text(job), text(task), 0, None)
    return Cursor(connection)._take_result().arrow_batches()


def write(
    connection: Connection, job: bytes, task: bytes, number: int, rows: pyarrow.RecordBatchReader
) -> bytes:
    """The receipt."""
    capsule = rows.__arrow_c_stream__()
    stream = _native.capsule_pointer(capsule, b"arrow_array_stream")
    connection._check("run_task", text(job), text(task), number, stream)
    return parts(connection)[0]


def end(
    connection: Connection, statement: str, job: bytes, receipts: Sequence[bytes] | None
) -> None:
    """Commits a write or, without receipts, gives it up."""
    count = len(receipts or ())
    array = None if receipts is None else (_native.Text * count)(*map(text, receipts))
    connection._check("end_tasks", text(statement.encode()), text(job), array, count)
