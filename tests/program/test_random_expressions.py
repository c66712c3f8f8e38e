"""Random expressions and casts, on Osmia and real Hive. EXPRESSIONS and SEED make a longer run."""

import math
import os
import sys

import pytest
from conftest import PROGRAM, ROOT
from random_expressions import Expressions, table_definition

sys.path.append(str(ROOT / "tests" / "tools"))
import engines

COUNT = int(os.environ.get("EXPRESSIONS", "400"))
SEED = int(os.environ.get("SEED", "1"))
PER_QUERY = 20
# Hive's optimizer changes the types of constants, and with that some answers.
SETTINGS = ["SET hive.cbo.enable=false", "SET hive.fetch.task.conversion=more"]


def answers(engine, groups, definition, folder):
    """For each expression its type and its values, or the error of its group's query."""
    queries = [
        f"SELECT n, {', '.join(f'typeof({each}), {each}' for each in group)} FROM awkward"
        for group in groups
    ]
    setup = [*SETTINGS, definition]
    results = engines.run(engine, setup + queries, folder)[len(setup) :]
    found = {}
    for group, result in zip(groups, results, strict=True):
        rows = sorted(row.split("\t") for row in result.rows)
        for place, expression in enumerate(group):
            found[expression] = result.error or [
                rows[0][1 + 2 * place],
                *(row[2 + 2 * place] for row in rows),
            ]
    return found


def evaluate(engine, expressions, definition, folder):
    groups = [expressions[i : i + PER_QUERY] for i in range(0, len(expressions), PER_QUERY)]
    found = answers(engine, groups, definition, folder)
    failed = [[expression] for expression, answer in found.items() if isinstance(answer, str)]
    return found | (answers(engine, failed, definition, folder) if failed else {})


def agree(theirs, ours):
    if theirs[0] not in ("float", "double") or theirs[0] != ours[0]:
        return theirs == ours
    tolerance = 1e-6 if theirs[0] == "float" else 1e-13
    return all(
        left == right
        or (
            "NULL" not in (left, right)
            and math.isclose(float(left), float(right), rel_tol=tolerance)
        )
        for left, right in zip(theirs, ours, strict=True)
    )


@pytest.mark.needs("hive")
def test_answers_are_hives(tmp_path):
    expressions = list(dict.fromkeys(Expressions(SEED).take(COUNT)))
    definition = table_definition(tmp_path / "awkward")
    theirs = evaluate("hive", expressions, definition, tmp_path)
    answered = [each for each in expressions if not isinstance(theirs[each], str)]
    ours = evaluate(str(PROGRAM), answered, definition, tmp_path)
    assert len(answered) > 0.9 * len(expressions), set(map(str, theirs.values()))
    differing = sorted((each for each in answered if not agree(theirs[each], ours[each])), key=len)
    assert not differing, "".join(
        f"\n{each}\n  Hive:  {theirs[each]}\n  Osmia: {ours[each]}" for each in differing
    )
