"""One process of Osmia, whose Spark application serves many tests, as it would a script."""

import itertools
import subprocess
from pathlib import Path

import pyspark

MARK = "@@end of statements@@"
# Executors are processes of their own. They have no tickets, and no keys for AWS.
ON_SPARK = """
    SET hive.execution.engine=spark; SET spark.master=local-cluster[2,1,1024];
    SET spark.ui.enabled=false; SET spark.deploy.maxExecutorRetries=-1;
    SET spark.stage.maxConsecutiveAttempts=20; SET spark.shuffle.io.maxRetries=0;
    SET spark.driver.extraJavaOptions=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC;
    SET spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC;
    SET spark.executorEnv.KRB5CCNAME=FILE:/no/tickets; SET spark.executorEnv.AWS_ACCESS_KEY_ID=;
    SET spark.executorEnv.AWS_SECRET_ACCESS_KEY=;
"""
# Nothing is then small enough to be broadcast or to stay in one task.
SPREAD = "SET osmia.spark.broadcast.bytes=0; SET osmia.spark.task.bytes=1;"


def spark_environment(folder):
    """Executors keep their files and logs in Spark's home, so the tests have one of their own."""
    home = folder / "spark"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    (home / "RELEASE").touch()
    return {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13"}


class Session:
    def __init__(self, osmia):
        self.osmia = osmia
        self.log = osmia.folder / "spark.log"
        self.setup = f"{ON_SPARK} SET osmia.spark.log.file={self.log};"
        ignore = ("--hiveconf", "hive.cli.errors.ignore=true")
        self.process = osmia.start("-S", *ignore, stderr=subprocess.STDOUT)

    def lines(self, script):
        """What the statements print, errors included."""
        path = self.osmia.write("script.hql", f"{script}\n;".encode(errors="surrogateescape"))
        print(f"SOURCE {path}; SELECT '{MARK}';", file=self.process.stdin, flush=True)
        lines = itertools.takewhile(f"{MARK}\n".__ne__, self.process.stdout)
        return [line.removesuffix("\n") for line in lines]

    def rows(self, script):
        lines = self.lines(script)
        assert self.process.poll() is None
        assert not any(line.startswith("FAILED: ") for line in lines), "\n".join(lines[-30:])
        return lines

    def error(self, script):
        text = "\n".join(self.lines(script))
        assert "FAILED: " in text
        return text

    def local(self, script):
        return self.rows(f"SET hive.execution.engine=mr; {script}; SET hive.execution.engine=spark")

    def all_logs(self):
        executors = (self.osmia.folder / "spark" / "work").glob("*/*/stderr")
        return "".join(path.read_text(errors="replace") for path in [self.log, *executors])

    def close(self):
        self.process.communicate(timeout=60)
