"""Puts parameters in the place of each "?", as literals that read back as exactly their values."""

import datetime
import decimal
import math
import numbers
import re
from collections.abc import Mapping, Sequence

from osmia._dbapi import ProgrammingError

SKIPPED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|--[^\n]*|/\*.*?\*/"""
PLACE = re.compile(rf"{SKIPPED}|(\?)", re.DOTALL)
INSERT_OF_ONE_ROW = re.compile(
    r"(\s*insert\s+into\s[^?]*?\bvalues\s*)(\([\s,?]*\))[\s;]*", re.IGNORECASE
)
# A "$" is escaped too, so that ${...} in a value is not taken for a variable.
ESCAPES = {code: f"\\{code:03o}" for code in [*range(32), *b"'\\$"]}


def real(value: float) -> str:
    if math.isfinite(value):
        return f"{value!r}D"
    name = "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return f"double('{name}')"


def moment(value: datetime.datetime) -> str:
    if value.utcoffset() is None:
        return f"TIMESTAMP '{value.isoformat(' ')}'"
    plain = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    return f"TIMESTAMPLOCALTZ '{plain.isoformat(' ')} UTC'"


def interval(value: datetime.timedelta) -> str:
    size = abs(value)
    time = datetime.datetime.min + size % datetime.timedelta(days=1)
    return f"INTERVAL '{'-' if size != value else ''}{size.days} {time:%H:%M:%S.%f}' DAY TO SECOND"


def literal(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value)
        case str():
            return f"'{value.translate(ESCAPES)}'"
        case numbers.Integral():
            return str(int(value))
        case decimal.Decimal() if value.is_finite():
            return f"{value:f}BD"
        case numbers.Real():
            return real(float(value))
        case bytes() | bytearray() | memoryview():
            return f"unhex('{value.hex()}')"
        case datetime.datetime():
            return moment(value)
        case datetime.date():
            return f"DATE '{value.isoformat()}'"
        case datetime.timedelta():
            return interval(value)
        case Mapping():
            return f"map({', '.join(literal(part) for entry in value.items() for part in entry)})"
        case list() | tuple():
            return f"array({', '.join(map(literal, value))})"
    raise ProgrammingError(f"Hive has no type for the parameter {value!r}")


def bind(statement: str, parameters: Sequence[object]) -> str:
    if isinstance(parameters, str | bytes | Mapping):
        raise ProgrammingError("the parameters must be a sequence, with a value for each ?")
    count = sum(place[1] is not None for place in PLACE.finditer(statement))
    if count != len(parameters):
        raise ProgrammingError(f"the statement has {count} ?, but {len(parameters)} parameters")
    literals = map(literal, parameters)
    # The spaces keep a literal from joining its neighbours, as "-" and "-1" would in a comment.
    return PLACE.sub(lambda place: f" {next(literals)} " if place[1] else place[0], statement)


def bind_many(statement: str, rows: Sequence[Sequence[object]]) -> list[str]:
    """Each INSERT makes a file, so one takes many rows."""
    insert = INSERT_OF_ONE_ROW.fullmatch(statement)
    if not insert:
        return [bind(statement, row) for row in rows]
    groups: list[list[str]] = []
    length = math.inf
    for values in (bind(insert[2], row) for row in rows):
        if length > 8 << 20:
            groups.append([])
            length = 0
        groups[-1].append(values)
        length += len(values)
    return [insert[1] + ",".join(group) for group in groups]
