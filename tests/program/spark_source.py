"""A PySpark program that uses the data source. test_python.py runs it, with a warehouse."""

import datetime
import decimal
import sys
from pathlib import Path

import osmia
import osmia.spark
import pytest
from manual import example
from pyspark.sql import SparkSession, functions

WAREHOUSE = sys.argv[1]
QUIET = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
hive = osmia.connect(WAREHOUSE)
spark = SparkSession.builder.master("local[2]").config(map=QUIET).getOrCreate()
osmia.spark.register(spark)
OPTIONS = {"warehouse": WAREHOUSE, "settings": "osmia.split.bytes=9000\nosmia.spark.task.bytes=1"}


def read(**options):
    return spark.read.format("osmia").options(**OPTIONS, **options).load()


def write(frame, table, mode):
    frame.write.format("osmia").options(**OPTIONS, table=table).mode(mode).save()


hive.execute("""CREATE TABLE t AS SELECT pos AS n, concat('it''s_', pos % 10) AS s,
    pos / 4BD AS d, timestamp '2020-01-02 03:04:05' AS at, map('k', array(pos)) AS m,
    cast('a' AS char(3)) AS c FROM (SELECT posexplode(split(space(999), ' '))) numbers""")
frame = read(table="t")
assert frame.rdd.getNumPartitions() > 2
first = (7, "its_7", decimal.Decimal("1.75"), datetime.datetime(2020, 1, 2, 3, 4, 5), {"k": [7]})
assert [row[:5] for row in frame.where("n = 7").collect()] == [first]
assert frame.count() == 1000
assert frame.where("n < 3").union(frame.where("n > 994")).count() == 8
assert frame.where("s LIKE 'its\\\\_3%' AND NOT n IN (3, 13) AND d < 100").count() == 38

# The row that fails is never made, since the filter reaches the scan.
guarded = read(query="SELECT n, assert_true(n < 10) IS NULL AS fine FROM t")
assert guarded.where("n < 10").collect()[-1].fine

hive.execute("CREATE TABLE parted (n bigint) PARTITIONED BY (g int) STORED AS ORC")
numbers = spark.range(0, 100, 1, 3).selectExpr("id % 2 AS g", "id AS n")
write(numbers, "parted", "append")
write(numbers.where("g = 0 AND n < 10"), "parted", "overwrite")
TOTALS = "SELECT g, count(*) FROM parted GROUP BY g ORDER BY g"
assert hive.execute(TOTALS).fetchall() == [(0, 5), (1, 50)]
with pytest.raises(Exception, match="too large"):
    broken = functions.expr("if(n < 99, n, raise_error('too large'))")
    write(numbers.withColumn("n", broken), "parted", "overwrite")
assert hive.execute(TOTALS).fetchall() == [(0, 5), (1, 50)]
assert not list(Path(WAREHOUSE).rglob("_osmia-tasks-*"))

hive.execute(sys.argv[2])
write(numbers.selectExpr("string(n) AS k", "g AS v"), "stored", "append")
assert read(table="stored").where("k >= '9' AND v = 1").count() == 6

usual = osmia.connect()
usual.execute("CREATE DATABASE web")
usual.execute("CREATE TABLE web.visits AS SELECT explode(array('2024-02-29', '2024-03-02')) AS day")
usual.execute("CREATE TABLE web.recent LIKE web.visits")
exec(example("spark.md", 1))
assert usual.execute("SELECT * FROM web.recent").fetchall() == [("2024-03-02",)]
