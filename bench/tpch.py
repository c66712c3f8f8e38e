"""TPC-H's tables as |-delimited text, and the benchmark's queries over them."""

import shutil
import subprocess
import sys
from pathlib import Path

# Every line ends in a "|", which gives the peers one more, empty, column.
TABLES = {
    "lineitem": "l_orderkey bigint, l_partkey bigint, l_suppkey bigint, l_linenumber int,"
    " l_quantity money, l_extendedprice money, l_discount money, l_tax money,"
    " l_returnflag string, l_linestatus string, l_shipdate date, l_commitdate date,"
    " l_receiptdate date, l_shipinstruct string, l_shipmode string, l_comment string",
    "orders": "o_orderkey bigint, o_custkey bigint, o_orderstatus string, o_totalprice money,"
    " o_orderdate date, o_orderpriority string, o_clerk string, o_shippriority int,"
    " o_comment string",
    "customer": "c_custkey bigint, c_name string, c_address string, c_nationkey int,"
    " c_phone string, c_acctbal money, c_mktsegment string, c_comment string",
}

# The same text runs on every engine.
QUERIES = {
    "filter": """
        SELECT sum(l_extendedprice * l_discount) AS revenue FROM lineitem
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
          AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
    "group, 4 groups": """
        SELECT l_returnflag, l_linestatus, sum(l_quantity) AS quantity,
               sum(l_extendedprice) AS price, sum(l_extendedprice * (1 - l_discount)) AS discounted,
               sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charged,
               avg(l_quantity) AS mean_quantity, avg(l_extendedprice) AS mean_price,
               avg(l_discount) AS mean_discount, count(*) AS n
        FROM lineitem WHERE l_shipdate <= DATE '1998-09-02'
        GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus""",
    "group, 200,000 groups": """
        SELECT l_partkey, sum(l_quantity) AS quantity, count(*) AS n FROM lineitem
        GROUP BY l_partkey ORDER BY quantity DESC, l_partkey LIMIT 10""",
    "join, all rows": """
        SELECT o_orderpriority, count(*) AS n, sum(l_extendedprice) AS price
        FROM lineitem JOIN orders ON l_orderkey = o_orderkey
        GROUP BY o_orderpriority ORDER BY o_orderpriority""",
    "join, three tables": """
        SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue, o_orderdate
        FROM lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
        WHERE c_mktsegment = 'BUILDING' AND o_orderdate < DATE '1995-03-15'
          AND l_shipdate > DATE '1995-03-15'
        GROUP BY l_orderkey, o_orderdate ORDER BY revenue DESC, o_orderdate LIMIT 10""",
    "string, search": """
        SELECT l_shipmode, count(*) AS n FROM lineitem WHERE l_comment LIKE '%special%requests%'
        GROUP BY l_shipmode ORDER BY l_shipmode""",
    "string, functions": """
        SELECT upper(substr(l_shipinstruct, 1, 4)) AS way, sum(length(l_comment)) AS letters
        FROM lineitem GROUP BY upper(substr(l_shipinstruct, 1, 4)) ORDER BY way""",
    "top 10": """
        SELECT l_orderkey, l_linenumber, l_extendedprice, l_comment FROM lineitem
        ORDER BY l_extendedprice DESC, l_orderkey, l_linenumber LIMIT 10""",
}


def columns(table: str, types: dict[str, str]) -> dict[str, str]:
    """The table's columns, with their types as an engine spells them."""
    pairs = (column.split() for column in TABLES[table].split(","))
    return {name: types.get(kind, kind) for name, kind in pairs}


def path_of(folder: Path, table: str) -> Path:
    return folder / table / f"{table}.tbl"


def generate(folder: Path, scale: str = "1") -> None:
    generator = shutil.which("tpchgen-cli", path=Path(sys.executable).parent) or "tpchgen-cli"
    for table in TABLES:
        if not path_of(folder, table).exists():
            options = ["-s", scale, "--tables", table, "--output-dir", str(folder / table)]
            subprocess.run([generator, *options], check=True)


def hive_definition(folder: Path, table: str) -> str:
    fields = ", ".join(map(" ".join, columns(table, {"money": "decimal(15,2)"}).items()))
    return (
        f"CREATE EXTERNAL TABLE {table} ({fields})"
        f" ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '{folder / table}';"
    )
