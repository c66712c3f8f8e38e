"""Osmia beside a parallel boto3 script, both as whole processes, on the test-bed's dynalite.

Run as a program, with a job, a table and a CSV file, this is that script.
"""

import csv
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import boto3
from measure import Osmia, check_agreement, print_heading, print_row, seconds

ROW_COUNT = 20_000
WORKERS = 8
NAMES = ["k", "city", "quantity", "price", "note"]
COLUMNS = "k string, city string, quantity int, price decimal(6,2), note string"
TOTALS = "SELECT count(*), sum(quantity), sum(price), sum(length(note)), max(k) FROM"
TESTBED_ONLY = {
    "AWS_ACCESS_KEY_ID": "testbed",
    "AWS_SECRET_ACCESS_KEY": "testbed-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL_DYNAMODB": "http://127.0.0.1:4567",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def open_table(name: str) -> Any:
    return boto3.session.Session().resource("dynamodb").Table(name)


def write_share(job: str, name: str, rows: list[list[str]]) -> None:
    table = open_table(name)
    with table.batch_writer() as batch:
        for key, city, quantity, price, note in rows:
            values = {
                "city": city,
                "quantity": int(quantity),
                "price": Decimal(price),
                "note": note,
            }
            if job == "put":
                batch.put_item(Item={"k": key, **values})
                continue
            table.update_item(
                Key={"k": key},
                UpdateExpression="SET " + ",".join(f"{name}=:{name}" for name in values),
                ExpressionAttributeValues={f":{name}": value for name, value in values.items()},
            )


def read_share(name: str, segment: int) -> list[list[object]]:
    scan = partial(
        open_table(name).scan, Segment=segment, TotalSegments=WORKERS, ConsistentRead=True
    )
    pages = [scan()]
    while "LastEvaluatedKey" in pages[-1]:
        pages.append(scan(ExclusiveStartKey=pages[-1]["LastEvaluatedKey"]))
    return [[item[name] for name in NAMES] for page in pages for item in page["Items"]]


def script(job: str, name: str, path: str) -> None:
    with ThreadPoolExecutor(WORKERS) as pool, open(path, "w" if job == "scan" else "r") as file:
        if job == "scan":
            for share in pool.map(partial(read_share, name), range(WORKERS)):
                csv.writer(file).writerows(share)
        else:
            rows = list(csv.reader(file))
            list(
                pool.map(
                    partial(write_share, job, name), [rows[i::WORKERS] for i in range(WORKERS)]
                )
            )


def empty_table(name: str) -> None:
    client = boto3.client("dynamodb")
    wait = {"TableName": name, "WaiterConfig": {"Delay": 0.1, "MaxAttempts": 600}}
    if name in client.list_tables()["TableNames"]:
        client.delete_table(TableName=name)
        client.get_waiter("table_not_exists").wait(**wait)
    client.create_table(
        TableName=name,
        BillingMode="PAY_PER_REQUEST",
        AttributeDefinitions=[{"AttributeName": "k", "AttributeType": "S"}],
        KeySchema=[{"AttributeName": "k", "KeyType": "HASH"}],
    )
    client.get_waiter("table_exists").wait(**wait)


def wall_and_cpu(command: list[str]) -> tuple[float, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall = seconds(lambda: subprocess.run(command, check=True))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def define(osmia: Osmia, folder: Path) -> None:
    lines = (
        f"{n:09},city{n % 200},{n % 50},{n % 1000}.25,{'note' * (n % 20 + 1)}\n"
        for n in range(ROW_COUNT)
    )
    (folder / "orders.csv").write_text("".join(lines))
    mapping = ",".join(f"{name}:{name}" for name in NAMES)
    osmia.rows(
        f"CREATE EXTERNAL TABLE csv_orders ({COLUMNS}) ROW FORMAT DELIMITED"
        f" FIELDS TERMINATED BY ',' LOCATION '{folder}/orders.csv';"
        f"CREATE EXTERNAL TABLE items ({COLUMNS})"
        " STORED BY 'org.apache.hadoop.hive.dynamodb.DynamoDBStorageHandler' TBLPROPERTIES"
        f" ('dynamodb.table.name' = 'bench', 'dynamodb.column.mapping' = '{mapping}')"
    )


def compare(osmia: Osmia, job: str, sql: str, path: Path) -> list[float]:
    times: list[float] = []
    for command in (osmia.command(sql), [sys.executable, __file__, job, "bench", str(path)]):
        if job != "scan":
            empty_table("bench")
        times += wall_and_cpu(command)
        check_agreement(job, osmia.rows(f"{TOTALS} csv_orders"), osmia.rows(f"{TOTALS} items"))
    return times


def run(osmia: Osmia, runs: int) -> None:
    os.environ.update(TESTBED_ONLY)
    insert = "INSERT INTO items SELECT * FROM csv_orders"
    print_heading(
        f"DynamoDB, {ROW_COUNT:,} items",
        "Osmia",
        "boto3",
        "Ratio",
        "Osmia's CPU",
        "boto3's CPU",
        "Ratio",
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        empty_table("bench")
        define(osmia, folder)
        for work, job, sql, file in (
            ("INSERT, beside UpdateItem", "update", insert, "orders.csv"),
            (
                "INSERT that replaces, beside batched puts",
                "put",
                f"SET dynamodb.replace.items=true; {insert}",
                "orders.csv",
            ),
            (
                "copy to a file, beside a parallel scan",
                "scan",
                f"INSERT OVERWRITE LOCAL DIRECTORY '{folder}/out' SELECT * FROM items",
                "out.csv",
            ),
        ):
            rounds = [compare(osmia, job, sql, folder / file) for _ in range(runs)]
            wall, cpu, peer_wall, peer_cpu = map(statistics.median, zip(*rounds, strict=True))
            print_row(
                work,
                f"{wall:.2f} s",
                f"{peer_wall:.2f} s",
                f"{peer_wall / wall:.1f}x",
                f"{cpu:.2f} s",
                f"{peer_cpu:.2f} s",
                f"{peer_cpu / cpu:.0f}x",
            )


if __name__ == "__main__":
    script(*sys.argv[1:])
