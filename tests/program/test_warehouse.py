"""What statements do to files, and what they must leave alone."""

import os
import re
import shutil
import sqlite3
import stat
import tempfile
from contextlib import closing
from pathlib import Path

import pytest


def trashed(osmia):
    return sorted(osmia.files(osmia.warehouse / ".osmia/trash").values())


def test_the_layout_is_hives(osmia):
    osmia.rows("""CREATE DATABASE d; CREATE TABLE d.t (a int, b string) PARTITIONED BY (p string);
        INSERT INTO d.t VALUES (1, NULL, 'x/y'); INSERT INTO d.t VALUES (2, 'b', 'x/y');
        CREATE TABLE `a/u` AS SELECT 1""")
    assert osmia.files() == {
        "a%2Fu/000000_0": b"1\n",
        "d.db/t/p=x%2Fy/000000_0": b"1\x01\\N\n",
        "d.db/t/p=x%2Fy/000000_0_copy_1": b"2\x01b\n",
    }
    osmia.rows("ALTER TABLE d.t RENAME TO moved; DROP DATABASE d; DROP TABLE `a/u`")
    assert sorted(path.name for path in osmia.warehouse.iterdir()) == [".osmia", "moved"]
    assert len(osmia.rows("SELECT * FROM moved")) == 2


def test_the_catalog_is_private_and_has_a_version(osmia):
    osmia.rows("SHOW TABLES")
    catalog = osmia.warehouse / ".osmia/catalog.db"
    assert stat.S_IMODE(catalog.stat().st_mode) == 0o600
    with closing(sqlite3.connect(catalog)) as database:
        database.execute("PRAGMA user_version = 2")
    assert "format version 2" in osmia.error("SHOW TABLES")


def test_a_damaged_record_is_an_error(osmia):
    osmia.rows("CREATE TABLE t (a map<int,struct<b:decimal(5,2)>>) PARTITIONED BY (p int)")
    with closing(
        sqlite3.connect(osmia.warehouse / ".osmia/catalog.db", isolation_level=None)
    ) as database:
        (record,) = database.execute("SELECT record FROM entries WHERE table_name = 't'").fetchone()
        for length in range(0, len(record), 7):
            database.execute(
                "UPDATE entries SET record = ? WHERE table_name = 't'", [record[:length]]
            )
            assert "is damaged" in osmia.error("DESCRIBE t")


def test_a_copied_warehouse_stands_alone(osmia):
    osmia.rows("CREATE TABLE t (a int) PARTITIONED BY (p int); INSERT INTO t VALUES (1, 1)")
    shutil.copytree(osmia.warehouse, osmia.folder / "copy")
    assert osmia.rows(
        "INSERT OVERWRITE TABLE t VALUES (2, 1); SELECT a FROM t", "--warehouse", "copy"
    ) == ["2"]
    assert osmia.rows("SELECT a FROM t") == ["1"]


def test_show_create_table_makes_the_same_table(osmia):
    osmia.rows(r"""CREATE EXTERNAL TABLE t
        (`a``b` map<int,struct<`from`:char(2)>> COMMENT 'it\'s\n', c decimal(5,2))
        COMMENT 'a;b' PARTITIONED BY (p date) CLUSTERED BY (c) SORTED BY (c DESC) INTO 4 BUCKETS
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001' ESCAPED BY '\\'
        TBLPROPERTIES ('k' = '\000');
        CREATE VIEW v (one COMMENT 'x') AS SELECT c FROM t""")
    for kind, name in (("VIEW", "v"), ("TABLE", "t")):
        shown = osmia.rows(f"SHOW CREATE TABLE {name}")
        assert (
            osmia.rows(f"DROP {kind} {name};" + "\n".join(shown) + f";SHOW CREATE TABLE {name}")
            == shown
        )
    assert r"  'field.delim'='\u0001', " in shown


def test_old_files_go_to_a_trash_that_expires(osmia):
    osmia.rows("""CREATE TABLE t AS SELECT 1 AS a; INSERT OVERWRITE TABLE t SELECT 2;
        TRUNCATE TABLE t; INSERT INTO t VALUES (3); DROP TABLE t;
        CREATE TABLE t AS SELECT 4; DROP TABLE t PURGE""")
    assert trashed(osmia) == [b"1\n", b"2\n", b"3\n"]
    osmia.write("warehouse/.osmia/trash/2020-01-01T00Z/x/old", "old")
    osmia.rows("CREATE TABLE t (a int)")
    assert trashed(osmia) == [b"1\n", b"2\n", b"3\n"]


def test_temporary_tables_end_with_their_connection(osmia):
    assert osmia.rows(
        "CREATE TEMPORARY TABLE t AS SELECT 1; INSERT INTO t VALUES (2); SELECT * FROM t"
    ) == ["1", "2"]
    assert osmia.rows("SHOW TABLES") == []
    assert not list((osmia.warehouse / ".osmia/staging").iterdir())


def test_dropping_keeps_what_is_not_the_tables(osmia):
    osmia.rows("""CREATE DATABASE d; USE d;
        CREATE TABLE outer_table AS SELECT 1;
        CREATE EXTERNAL TABLE inner_table LOCATION 'warehouse/d.db/outer_table/x/y' AS SELECT 2;
        CREATE EXTERNAL TABLE default.shared LOCATION 'data' AS SELECT 3;
        CREATE TABLE sharer (a int) LOCATION 'data';
        CREATE TABLE parts (a int) PARTITIONED BY (p int);
        ALTER TABLE parts ADD PARTITION (p = 1) LOCATION '${system:user.dir}/data';
        CREATE TABLE everything (a int) LOCATION '.';
        DROP DATABASE d CASCADE""")
    assert osmia.files() == {"d.db/outer_table/x/y/000000_0": b"2\n"}
    assert osmia.rows("SELECT * FROM shared") == ["3"]


def test_overwriting_keeps_hidden_files_links_and_permissions(osmia):
    for name in ("old", "sub/old", "_SUCCESS", ".old.crc", ".git/config"):
        osmia.write(f"data/{name}", "0\n")
    (osmia.folder / "link").symlink_to("data")
    osmia.rows(
        "CREATE EXTERNAL TABLE t (a int) LOCATION 'link'; INSERT OVERWRITE TABLE t VALUES (1)"
    )
    assert osmia.files("data") == {".git/config": b"0\n", "000000_0": b"1\n"}
    shutil.rmtree(osmia.folder / "data/.git")
    (osmia.folder / "data").chmod(0o750)
    osmia.rows("INSERT OVERWRITE TABLE t VALUES (2)")
    assert osmia.files("data") == {"000000_0": b"2\n"}
    assert stat.S_IMODE((osmia.folder / "data").stat().st_mode) == 0o750
    assert (osmia.folder / "link").is_symlink()


@pytest.mark.parametrize(
    "folder",
    ["warehouse", "warehouse/d.db", "warehouse/.osmia", "home", "tmp", "work", "file", "."],
)
def test_a_directory_that_holds_more_is_not_overwritten(osmia, folder):
    osmia.rows("CREATE DATABASE d; CREATE TABLE d.t AS SELECT 1")
    for name in ("home/a", "tmp/a", "work/a", "file"):
        osmia.write(name, "kept")
    before = osmia.files(".")
    osmia.error(
        f"INSERT OVERWRITE LOCAL DIRECTORY '{osmia.folder / folder}' SELECT 2",
        cwd=osmia.folder / "work",
    )
    assert osmia.files(".") == before


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TABLE t",
        "DROP TABLE t PURGE",
        "DROP DATABASE d CASCADE",
        "ALTER TABLE t DROP PARTITION (p > 0) PURGE",
        "TRUNCATE TABLE t",
        "INSERT OVERWRITE TABLE t VALUES (1, 1), (2, 2)",
        "LOAD DATA LOCAL INPATH 'outside/file' OVERWRITE INTO TABLE t PARTITION (p = 1)",
        "DELETE FROM t WHERE INPUT__FILE__NAME NOT LIKE '%/folder/%'",
    ],
)
def test_no_statement_removes_what_a_link_or_another_table_has(osmia, statement):
    inner = osmia.warehouse / "d.db/t/p=2/_inner"
    for name in ("outside/file", "outside/folder/file", "warehouse/d.db/t2/file", inner / "file"):
        osmia.write(name, "7\n")
    osmia.rows(f"""CREATE DATABASE d; CREATE TABLE d.t (a int) PARTITIONED BY (p int);
        INSERT INTO d.t VALUES (1, 1), (2, 2);
        CREATE EXTERNAL TABLE guest (a int) LOCATION '{inner}'""")
    for name in ("file", "folder"):
        (osmia.warehouse / "d.db/t/p=1" / name).symlink_to(osmia.folder / "outside" / name)
    assert "folder is a link" in osmia.error("UPDATE d.t SET a = 8")
    osmia.rows(f"USE d; SET fs.trash.interval=0; {statement}")
    assert osmia.files("outside") == {"file": b"7\n", "folder/file": b"7\n"}
    assert osmia.files("warehouse/d.db/t2") == osmia.files(inner) == {"file": b"7\n"}


def test_a_partitions_value_or_a_name_cannot_leave_its_folder(osmia):
    values = ["..", "../../x", "/x", "%2F..", "*"]
    osmia.rows("CREATE TABLE t (a int) PARTITIONED BY (p string); CREATE TABLE u AS SELECT 1")
    osmia.write("in", "1\n")
    before = osmia.files(".")
    for statements in (
        "INSERT OVERWRITE TABLE t VALUES (1, '{0}')",
        "INSERT OVERWRITE TABLE t PARTITION (p = '{0}') VALUES (1)",
        "LOAD DATA LOCAL INPATH 'in' INTO TABLE t PARTITION (p = '{0}')",
        "INSERT INTO t VALUES (1, 'x');"
        "ALTER TABLE t PARTITION (p='x') RENAME TO PARTITION (p='{0}')",
    ):
        osmia.rows(";".join(map(statements.format, values)))
        added = osmia.files(".").keys() - before.keys()
        assert len(added) == len(values)
        assert all(re.fullmatch(r"warehouse/t/p=[^/]+/[^/]+", name) for name in added)
        osmia.rows(";".join(map("ALTER TABLE t DROP PARTITION (p = '{}')".format, values)))
        assert osmia.files(".") == before
    for statement in (
        "CREATE TABLE `{}` (a int)",
        "CREATE DATABASE `{}`",
        "ALTER TABLE u RENAME TO `{}`",
    ):
        for name in ("..", "../u", ".osmia"):
            osmia.error(statement.format(name))
    osmia.rows("ALTER TABLE u RENAME TO `/a/b`")
    assert len(list(osmia.warehouse.glob("*a*b/000000_0"))) == 1


def test_a_new_table_does_not_take_anothers_files(osmia):
    osmia.rows("CREATE EXTERNAL TABLE t AS SELECT 1; ALTER TABLE t RENAME TO kept")
    assert 'the files of table "default.kept"' in osmia.error("CREATE TABLE t (a int)")
    osmia.rows("DROP TABLE kept")
    assert "already has files" in osmia.error("CREATE TABLE t AS SELECT 2")


@pytest.mark.parametrize(
    ("words", "count"),
    [
        ("INPATH {} INTO", 1),
        ("INPATH {} OVERWRITE INTO", 1),
        ("LOCAL INPATH {} OVERWRITE INTO", 1),
        ("LOCAL INPATH {} INTO", 2),
    ],
)
def test_loading_a_table_from_itself(osmia, words, count):
    load = words.format("'warehouse/t'")
    assert (
        osmia.rows(f"CREATE TABLE t AS SELECT 7; LOAD DATA {load} TABLE t; SELECT * FROM t")
        == ["7"] * count
    )


def test_load_keeps_files_of_one_name_apart(osmia):
    for folder in "abc":
        osmia.write(f"in/{folder}/log.txt", folder)
    osmia.rows(
        "CREATE TABLE t (a string); LOAD DATA LOCAL INPATH 'in/[ab]' INTO TABLE t;"
        " LOAD DATA INPATH 'in/*' INTO TABLE t"
    )
    assert sorted(osmia.rows("SELECT * FROM t")) == ["a", "a", "b", "b", "c"]
    assert all(name.endswith(".txt") for name in osmia.files())
    assert osmia.files("in") == {}


def test_a_failed_write_leaves_nothing(osmia):
    osmia.rows("CREATE TABLE t AS SELECT 'old'")
    osmia.error(r"INSERT OVERWRITE TABLE t VALUES ('a'), ('line\nbreak')")
    osmia.error(r"CREATE TABLE u AS SELECT 'line\nbreak'")
    assert osmia.files() == {"t/000000_0": b"old\n"}
    assert osmia.rows("SHOW TABLES") == ["t"]
    assert not list((osmia.warehouse / ".osmia/staging").iterdir())


def test_tables_on_another_volume(osmia):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        other = Path(name)
        assert os.stat(other).st_dev != os.stat(osmia.folder).st_dev
        osmia.write("moved.txt", "3\n")
        rows = osmia.rows(f"""CREATE TABLE t LOCATION '{other}/t' AS SELECT 1;
            INSERT OVERWRITE TABLE t VALUES (2);
            LOAD DATA INPATH 'moved.txt' INTO TABLE t; SELECT * FROM t;
            CREATE TABLE p (a int) PARTITIONED BY (n int);
            ALTER TABLE p ADD PARTITION (n = 1) LOCATION '{other}/p';
            INSERT INTO p VALUES (4, 1); DROP TABLE t""")
        assert rows == ["2", "3"]
        assert osmia.files(other) == {"p/000000_0": b"4\n"}
        assert sorted(osmia.files(other / ".osmia-trash").values()) == [b"1\n", b"2\n", b"3\n"]
        assert {path.stat().st_mode & 0o777 for path in other.glob(".osmia-trash/*/*")} == {0o700}
        assert not (osmia.folder / "moved.txt").exists()


def test_repair_adds_and_drops_partitions(osmia):
    for name in ("N=01/a", "n=2/a", "junk/a"):
        osmia.write(f"data/{name}", "5\n")
    osmia.rows("CREATE EXTERNAL TABLE t (a int) PARTITIONED BY (n int) LOCATION 'data'")
    assert "junk is no partition" in osmia.error("MSCK REPAIR TABLE t")
    osmia.rows("SET hive.msck.path.validation=skip; MSCK REPAIR TABLE t")
    for name in ("n=2", "junk"):
        shutil.rmtree(osmia.folder / "data" / name)
    assert osmia.rows("MSCK TABLE t") == ["Partitions missing from filesystem:\tt:n=2"]
    assert osmia.rows(
        "MSCK REPAIR TABLE t SYNC PARTITIONS; SHOW PARTITIONS t; SELECT * FROM t"
    ) == ["n=1", "5\t1"]


def test_rows_join_a_partition_in_its_own_format(osmia):
    osmia.rows("""CREATE TABLE t (a int, b int) PARTITIONED BY (n int);
        INSERT INTO t VALUES (1, 2, 0);
        ALTER TABLE t SET SERDEPROPERTIES ('field.delim' = '|');
        INSERT INTO t PARTITION (n = 0) VALUES (3, 4)""")
    assert "another format" in osmia.error("INSERT INTO t VALUES (5, 6, 0)")
    assert osmia.rows("SELECT a, b FROM t") == ["1\t2", "3\t4"]
