"""The exceptions, constructors and type objects that DB-API 2.0 asks for."""

import builtins
import datetime
import re


class Warning(builtins.Warning):
    """What a statement has to say besides its rows, such as values that could not be read."""


class Error(Exception):
    pass


class InterfaceError(Error):
    pass


class DatabaseError(Error):
    pass


class ProgrammingError(DatabaseError):
    """The statement is wrong."""


class OperationalError(DatabaseError):
    """The statement failed as it ran."""


class DataError(DatabaseError):
    pass


class IntegrityError(DatabaseError):
    pass


class InternalError(DatabaseError):
    pass


class NotSupportedError(DatabaseError):
    pass


class TypeGroup:
    """Equals the type, in a cursor's description, of each of some kinds of column."""

    def __init__(self, kinds: str) -> None:
        self._kinds = kinds.split()

    def __eq__(self, other: object) -> bool:
        return other is self or re.split(r"[ (<]", str(other))[0] in self._kinds

    def __hash__(self) -> int:
        return id(self)


STRING = TypeGroup("string varchar char")
BINARY = TypeGroup("binary")
NUMBER = TypeGroup("tinyint smallint int bigint float double decimal")
DATETIME = TypeGroup("date timestamp")
ROWID = TypeGroup("")

Binary = bytes
Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
DateFromTicks = datetime.date.fromtimestamp
TimestampFromTicks = datetime.datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()
