"""Connections and cursors."""

from __future__ import annotations

import collections
import concurrent.futures
import contextlib
import ctypes
import itertools
import os
import sys
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import pyarrow

from osmia import _dbapi, _native
from osmia._parameters import bind, bind_many

if TYPE_CHECKING:
    import pandas
    import polars

Row = tuple[Any, ...]
Result = TypeVar("Result")
BATCHES_A_CALL = 32


class Connection:
    """A session: its own settings, database and temporary tables. Each statement commits."""

    def __init__(self, warehouse: str | os.PathLike[str] | None, time_unit: str) -> None:
        self._library = _native.library()
        self._handle = self._library.osmia_open(warehouse and os.fsencode(warehouse))
        self._form = ("us", "ns").index(time_unit)
        self._release = weakref.finalize(self, self._library.osmia_close, self._handle)
        # Python hears Ctrl-C only between calls, so the long ones are made on another thread.
        self._thread = concurrent.futures.ThreadPoolExecutor(1, "osmia")
        self._reader: Callable[[], Cursor | None] = lambda: None

    def _check_is_open(self) -> None:
        if not self._release.alive:
            raise _dbapi.InterfaceError("the connection is closed")

    def _call(self, name: str, *arguments: object) -> Any:
        self._check_is_open()
        return getattr(self._library, f"osmia_{name}")(self._handle, *arguments)

    def _check(self, name: str, *arguments: object) -> None:
        if self._call(name, *arguments):
            return
        failure = self._call("error")
        text = failure.message
        if failure.line:
            text += b"\nAt line %d:\n  %s\n  %s^" % (
                failure.line,
                failure.excerpt,
                b" " * failure.caret,
            )
        if failure.hint:
            text += b"\nHint: " + failure.hint
        kind = _dbapi.ProgrammingError if failure.line else _dbapi.OperationalError
        raise kind(text.decode(errors="replace"))

    def _interruptibly(self, work: Callable[[], Result]) -> Result:
        self._check_is_open()
        running = self._thread.submit(work)
        try:
            # Once Polars is imported, a signal no longer ends a wait.
            while not concurrent.futures.wait([running], timeout=0.05).done:
                pass
            return running.result()
        finally:
            while not running.done():
                self.cancel()
                concurrent.futures.wait([running], timeout=0.02)

    def _take_turn(self, cursor: Cursor | None) -> None:
        """The library runs one statement at a time, so another cursor's rows are read first."""
        reader = self._reader()
        if reader and reader is not cursor:
            reader._read_ahead()
        self._reader = weakref.ref(cursor) if cursor else lambda: None

    def _finish(self) -> None:
        notices = list(
            itertools.takewhile(bool, (self._call("notice", n) for n in itertools.count()))
        )
        self._call("finish")
        for notice in notices:
            warnings.warn(notice.decode(errors="replace"), _dbapi.Warning, stacklevel=4)

    def cursor(self) -> Cursor:
        return Cursor(self)

    def execute(self, statement: str, parameters: Sequence[object] | None = None) -> Cursor:
        return self.cursor().execute(statement, parameters)

    def register(self, name: str, frame: object) -> None:
        """Makes a temporary table that reads a pandas, Polars or Arrow table where it is."""
        if type(frame).__module__.startswith("pandas"):
            frame = pyarrow.Table.from_pandas(frame, preserve_index=False)
        capsule = frame.__arrow_c_stream__()  # type: ignore[attr-defined]
        self._take_turn(None)
        self._check(
            "add_table", name.encode(), _native.capsule_pointer(capsule, b"arrow_array_stream")
        )

    def cancel(self) -> None:
        """Makes the running statement fail. Any thread may call it."""
        self._call("cancel")

    def commit(self) -> None:
        """Does nothing, since each statement has committed."""

    def close(self) -> None:
        self._thread.shutdown()
        self._release()

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Cursor:
    """A statement and its rows, which are made as they are fetched."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.arraysize = 1
        self.rowcount = -1
        self._is_closed = False
        self._forget()

    def _forget(self) -> None:
        self.description: list[tuple[str, str, None, None, None, None, bool]] | None = None
        self._schema = pyarrow.schema([])
        self._has_more = False
        self._failure: BaseException | None = None
        self._batches: collections.deque[pyarrow.RecordBatch] = collections.deque()
        self._batch = pyarrow.record_batch([])
        self._rows: collections.deque[Row] = collections.deque()

    def execute(self, statement: str, parameters: Sequence[object] | None = None) -> Cursor:
        if self._is_closed:
            raise _dbapi.InterfaceError("the cursor is closed")
        text = (statement if parameters is None else bind(statement, parameters)).encode()
        connection = self.connection
        connection._take_turn(self)
        self._forget()
        connection._interruptibly(
            lambda: connection._check("execute", _native.Text(text, len(text)))
        )
        return self._take_result()

    def _take_result(self) -> Cursor:
        connection = self.connection
        columns = [connection._call("column", n) for n in range(connection._call("column_count"))]
        if not columns:
            connection._finish()
            return self
        self.description = [
            (column.name.decode(), column.type.decode(), None, None, None, None, True)
            for column in columns
        ]
        schema = _native.ArrowStruct()
        connection._call("arrow_schema", connection._form, schema)
        self._schema = pyarrow.Schema._import_from_c(ctypes.addressof(schema))
        self._has_more = True
        return self

    def executemany(self, statement: str, rows: Iterable[Sequence[object]]) -> Cursor:
        for bound in bind_many(statement, list(rows)):
            self.execute(bound)
        return self

    def _read(self, most_batches: int) -> None:
        for _ in range(most_batches):
            array = _native.ArrowStruct()
            self.connection._check("fetch_arrow", self.connection._form, array)
            self._has_more = array[_native.RELEASE] is not None
            if not self._has_more:
                return
            self._batches.append(
                pyarrow.RecordBatch._import_from_c(ctypes.addressof(array), self._schema)
            )

    def _read_some(self, most_batches: int) -> None:
        """A failure is kept, so that the rows before it are never taken for all of them."""
        if self._has_more:
            try:
                self.connection._interruptibly(lambda: self._read(most_batches))
            except BaseException as failure:
                self._has_more = False
                self._failure = (
                    failure
                    if isinstance(failure, Exception)
                    else _dbapi.OperationalError("the statement was cancelled")
                )
                raise
            if not self._has_more:
                self.connection._finish()
        if self._failure:
            raise self._failure

    def _read_ahead(self) -> None:
        with contextlib.suppress(_dbapi.Error):
            self._read_some(sys.maxsize)

    def _check_has_result(self) -> None:
        if self.description is None:
            raise _dbapi.ProgrammingError("there is no result to fetch")

    def fetchone(self) -> Row | None:
        if not self._rows:
            self._check_has_result()
            if not self._batches:
                self._read_some(BATCHES_A_CALL if len(self._batch) else 1)
            if not self._batches:
                return None
            self._batch = self._batches.popleft()
            columns = (column.to_pylist(maps_as_pydicts="lossy") for column in self._batch.columns)
            self._rows.extend(zip(*columns, strict=True))
        return self._rows.popleft()

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return list(itertools.islice(self, self.arraysize if size is None else size))

    def fetchall(self) -> list[Row]:
        rows: list[Row] = []
        for row in self:
            rows.append(row)
            rows.extend(self._rows)
            self._rows.clear()
        return rows

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def arrow_batches(self) -> Iterator[pyarrow.RecordBatch]:
        """The rows that are left, a part at a time."""
        self._check_has_result()
        if self._rows:
            rest = self._batch.slice(len(self._batch) - len(self._rows))
            self._rows.clear()
            yield rest
        while self._batches or self._has_more or self._failure:
            self._read_some(BATCHES_A_CALL)
            while self._batches:
                yield self._batches.popleft()

    def arrow(self) -> pyarrow.Table:
        self._read_some(sys.maxsize)
        return pyarrow.Table.from_batches(self.arrow_batches(), self._schema)

    def pandas(self) -> pandas.DataFrame:
        """Its columns are backed by the Arrow arrays."""
        import pandas

        frame: pandas.DataFrame = self.arrow().to_pandas(types_mapper=pandas.ArrowDtype)
        return frame

    def polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(polars.from_arrow(self.arrow(), rechunk=False))

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing."""

    def setoutputsize(self, size: object, column: object = None) -> None:
        """Does nothing."""

    def close(self) -> None:
        if self._has_more and self.connection._release.alive:
            self.connection._call("finish")
        self._is_closed = True
        self._forget()

    def __enter__(self) -> Cursor:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(
    warehouse: str | os.PathLike[str] | None = None,
    *,
    settings: Mapping[str, object] | None = None,
    read_only: bool = False,
    time_unit: Literal["us", "ns"] = "us",
) -> Connection:
    """Opens a warehouse folder. Among the settings, a variable's name starts with "hivevar:"."""
    connection = Connection(warehouse, time_unit)
    connection._call("restrict", _native.Rights(reads_only=read_only))
    for name, value in (settings or {}).items():
        connection._check("set", name.encode(), str(value).encode())
    return connection
