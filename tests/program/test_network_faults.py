"""Each call on a socket fails in turn. The statement then succeeds, or says why not."""

import itertools

import pytest
from faults import SCALE, run_with_fault
from stores import new_name, new_table

CALLS = ["connect", "sendto", "recvfrom"]
STORES = [
    pytest.param(name, marks=pytest.mark.needs(name)) for name in ("hbase", "cassandra", "dynamodb")
]


def faulty_runs(osmia, script_for):
    """Gives each run with its own number, from 1, of which it made its script."""
    count = 0
    for call in CALLS:
        for number in itertools.count(1, 1 if SCALE > 1 else 3):
            count += 1
            script = script_for(count)
            result = run_with_fault(osmia, call, number, "error=ECONNRESET", "-e", script)
            if result is None:
                break
            assert result.returncode == 0 or result.stderr.startswith("FAILED: "), result.stderr
            yield count, result
    assert count > len(CALLS)


@pytest.mark.parametrize("store", STORES)
def test_a_store_gets_and_gives_every_row(osmia, store):
    osmia.rows(new_table(store, "t", "k int, v int"))
    script = "INSERT INTO t VALUES (1, {0}), (2, {0}); SELECT * FROM t ORDER BY k"
    for count, result in faulty_runs(osmia, script.format):
        if result.returncode == 0:
            assert result.stdout == f"1\t{count}\n2\t{count}\n"
        else:
            assert "reset by peer" in result.stderr or "connect to" in result.stderr


@pytest.mark.needs("metastore")
def test_a_metastore_has_the_old_table_or_the_new_and_no_lock_stays(osmia):
    name = new_name()
    start = "SET hive.metastore.uris=thrift://127.0.0.1:9084; SET osmia.lock.timeout.seconds=20;"
    osmia.rows(f"{start} CREATE TABLE {name} (n int) PARTITIONED BY (p int)")
    script = f"""{start} SET hive.cli.errors.ignore=true;
        INSERT INTO {name} VALUES ({{0}}, 0), ({{0}}, {{0}});
        ALTER TABLE {name} SET TBLPROPERTIES ('last' = '{{0}}')"""
    for count, result in faulty_runs(osmia, script.format):
        assert result.stderr.count("FAILED") <= 1, result.stderr
        found = osmia.run("-S", "-e", f"{start} SELECT count(*) FROM {name} WHERE n = {count}")
        assert found.stdout in (["0\n", "2\n"] if result.returncode else ["2\n"]), result.stderr
    osmia.rows(f"{start} DROP TABLE {name}")
