"""The layouts of rows, the terminal, and the commands that only look."""

import csv
import fcntl
import io
import json
import os
import pty
import re
import select
import signal
import socket
import struct
import subprocess
import termios

import pytest

ROWS = """SELECT 1 AS n, '蜜蜂' AS word, map(1, array(double('NaN'))) AS m UNION ALL
    SELECT -200, 'a "b",\\nc', NULL UNION ALL SELECT NULL, '', NULL"""


def laid_out(osmia, layout):
    return osmia.run("-S", "--output-format", layout, "-e", ROWS).stdout


def test_table(osmia):
    assert laid_out(osmia, "table").splitlines() == [
        "┌──────┬────────┬───────────┐",
        "│    n │ word   │ m         │",
        "├──────┼────────┼───────────┤",
        "│    1 │ 蜜蜂   │ {1:[NaN]} │",
        '│ -200 │ a "b", │ NULL      │',
        "│      │ c      │           │",
        "│ NULL │        │ NULL      │",
        "└──────┴────────┴───────────┘",
    ]


def test_csv_json_and_vertical(osmia):
    assert list(csv.reader(io.StringIO(laid_out(osmia, "csv")))) == [
        ["n", "word", "m"], ["1", "蜜蜂", "{1:[NaN]}"], ["-200", 'a "b",\nc', ""], ["", "", ""],
    ]  # fmt: skip
    assert laid_out(osmia, "csv").endswith('\n,"",\n')
    assert [json.loads(line) for line in laid_out(osmia, "json").splitlines()] == [
        {"n": 1, "word": "蜜蜂", "m": {"1": ["NaN"]}},
        {"n": -200, "word": 'a "b",\nc', "m": None},
        {"n": None, "word": "", "m": None},
    ]
    assert '── row 2 ──\nn     -200\nword  a "b",\n      c\nm     NULL\n' in laid_out(
        osmia, "vertical"
    )


class Terminal:
    def __init__(self, osmia):
        self.keyboard, screen = pty.openpty()
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
        self.process = osmia.start(
            stdin=screen, stdout=screen, stderr=screen, env={"TERM": "xterm"}
        )
        os.close(screen)
        self.read_until("osmia> ")

    def read_until(self, text):
        seen = b""
        while not seen.endswith(text.encode()):
            assert select.select([self.keyboard], [], [], 30)[0], seen
            seen += os.read(self.keyboard, 1)
        return seen.decode()

    def type(self, keys, until="\nosmia> "):
        os.write(self.keyboard, keys.encode())
        return self.read_until(until)

    def quit(self):
        os.write(self.keyboard, b"\x04")
        assert self.process.wait(timeout=30) == 0
        os.close(self.keyboard)


def test_completion_editing_and_history(osmia):
    osmia.rows("CREATE TABLE visitors (surname string); INSERT INTO visitors VALUES ('Bée')")
    terminal = Terminal(osmia)
    shown = terminal.type(" FROM vis\t WHERE 'é' <> '';\x01SEL\t reve\t(surn\t)\n")
    assert "│ eéB │" in shown
    assert "Time taken" in shown
    terminal.type("SET my.password=hunter2;\n")
    terminal.quit()
    assert "hunter2" not in (osmia.home / ".osmia_history").read_text()
    terminal = Terminal(osmia)
    assert "│ eéB │" in terminal.type("\x1b[A\n")
    terminal.quit()


def test_a_table_fits_the_terminal(osmia):
    terminal = Terminal(osmia)
    lines = terminal.type(
        "SELECT 12345 n, repeat('蜂', 40) a, repeat('\\033', 70) b;\n"
    ).splitlines()
    table = "".join(line for line in lines if line.startswith("│"))
    assert max(len(line) + line.count("蜂") for line in lines if line.startswith("│")) <= 60
    assert (table.count("蜂"), table.count("\ufffd")) == (40, 70)
    assert "── row 1 ──" in terminal.type(f"SELECT {', '.join(['space(9)'] * 9)};\n")
    terminal.quit()


def test_progress_is_shown_and_ctrl_c_cancels(osmia):
    osmia.write("warehouse/t/rows", "1\n" * 100_000)
    terminal = Terminal(osmia)
    terminal.type("CREATE TABLE t (n int); SET osmia.split.bytes=200;\n")
    slow = "SELECT max(md5(space(n * 100000))) FROM t;\n"
    assert re.search(
        r"░  [\d.k]+ rows  [\d.]+ k?B  \d+ s left", terminal.type(slow, until="s left")
    )
    terminal.process.send_signal(signal.SIGINT)
    assert "cancelled" in terminal.read_until("osmia> ")
    terminal.quit()


def test_hiverc_and_commands(osmia):
    osmia.write("home/.hiverc", "SET hivevar:word=bee;")
    assert osmia.rows("!echo '${word};' $HOME; SELECT '${word}'") == ["bee; $HOME", "bee"]
    assert osmia.rows("SELECT '${word}'", "-i", os.devnull) == ["${word}"]
    assert "false exited with status 1" in osmia.error("!false; SELECT 1")


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (2)", "DROP TABLE t", "CREATE TEMPORARY TABLE u (n int)",
        "INSERT OVERWRITE DIRECTORY 'out' SELECT 1", "DELETE FROM t", "MSCK REPAIR TABLE t",
        "ALTER TABLE t RENAME TO u", "!touch out", "dfs -mkdir out",
    ],
)  # fmt: skip
def test_read_only(osmia, statement):
    osmia.rows("CREATE TABLE t AS SELECT 1 AS n")
    assert "read-only" in osmia.error(statement, "--read-only")
    looking = "SET osmia.execution.direct=false; SHOW TABLES; SELECT sum(n) FROM t"
    assert osmia.rows(looking, "--read-only") == ["t", "1"]


def test_check_lists_what_would_fail_and_changes_nothing(osmia):
    osmia.rows("CREATE TABLE old PARTITIONED BY (p) AS SELECT 1 AS n, 'a' AS p")
    before = osmia.files()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        osmia.write("data", "1\n")
        osmia.write("first.hql",
            """CREATE TABLE new AS SELECT n, assert_true(false) IS NULL AS b FROM old;
            INSERT OVERWRITE TABLE old PARTITION (p = 'b') SELECT n FROM new;
            ALTER TABLE old PARTITION (p = 'b') RENAME TO PARTITION (p = 'c');
            LOAD DATA INPATH 'data' OVERWRITE INTO TABLE new;
            SELECT m FROM new;
            !touch made;
            DROP TABLE old;""")  # fmt: skip
        osmia.write(
            "second.hql",
            f"""SELECT n FROM new;
            SELECT n FROM old;
            CREATE EXTERNAL TABLE far (k string, v string)
                STORED BY 'org.apache.hadoop.hive.cassandra.CassandraStorageHandler'
                WITH SERDEPROPERTIES ('cassandra.host' = '127.0.0.1', 'cassandra.port' = '{port}')
            """,
        )
        command = [
            osmia.program,
            "check",
            "--warehouse",
            osmia.warehouse,
            "first.hql",
            "second.hql",
        ]
        done = subprocess.run(command, **osmia._options({}))
    assert (done.returncode, done.stdout) == (1, "3 of 10 statements would fail.\n"), done.stderr
    for cause in ("At first.hql, line 5", "At second.hql, line 2", f"127.0.0.1:{port}"):
        assert cause in done.stderr
    assert osmia.files() == before
    assert osmia.rows("SHOW TABLES; SHOW PARTITIONS old") == ["old", "p=a"]
    assert [(osmia.folder / name).exists() for name in ("data", "made")] == [True, False]
