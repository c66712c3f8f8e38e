"""What the tests that drive the program share. OSMIA names it; the default is build/osmia."""

import functools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from engines import AWS

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("OSMIA", ROOT / "build" / "osmia")).resolve()
SANITIZED = Path(os.environ.get("OSMIA_SANITIZED", ROOT / "build/sanitize/osmia")).resolve()
TESTBED = ROOT / "tests" / "testbed" / "testbed"
NEED_MICROMAMBA = ("hive", "hive3", "metastore", "metastore4", "s3")
TIMEOUT_SECONDS = 120
ENDLESS = """SELECT sum(a.pos ^ b.pos) FROM (SELECT posexplode(split(space(300000), ' '))) a,
    (SELECT posexplode(split(space(300000), ' '))) b"""

# A shell starts a background job with SIGINT ignored, and tests of Ctrl-C would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Osmia:
    """The program, in a folder of its own with its warehouse, home and temporary files."""

    def __init__(self, folder):
        self.program = PROGRAM
        self.folder = folder
        self.warehouse = folder / "warehouse"
        self.home = folder / "home"
        self.temporary = folder / "tmp"
        for made in (self.home, self.temporary):
            made.mkdir(parents=True)
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("AWS_")},
            **AWS,
            "HOME": str(self.home),
            "TMPDIR": str(self.temporary),
            "TZ": "UTC",
        }
        self.environment.pop("XDG_DATA_HOME", None)

    def command(self, *arguments):
        return [str(self.program), "--warehouse", str(self.warehouse), *map(str, arguments)]

    def _options(self, options):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder}
        text = {"encoding": "utf-8", "errors": "surrogateescape"}
        return {
            **defaults,
            **text,
            **options,
            "env": {**self.environment, **options.get("env", {})},
        }

    def run(self, *arguments, wrapper=(), **options):
        """Runs it to its end. The options are subprocess.run's, but `env` adds variables."""
        if "stdin" not in options:
            options.setdefault("input", "")
        command = [*map(str, wrapper), *self.command(*arguments)]
        return subprocess.run(
            command, check=False, timeout=TIMEOUT_SECONDS, **self._options(options)
        )

    def start(self, *arguments, **options):
        return subprocess.Popen(
            self.command(*arguments), **self._options({"stdin": subprocess.PIPE, **options})
        )

    def rows(self, sql, *arguments, **options):
        """Runs statements that must succeed, and returns the lines that they print."""
        result = self.run("-S", *arguments, input=sql, **options)
        assert (result.returncode, result.stderr) == (0, ""), result.stderr
        return result.stdout.split("\n")[:-1]

    def error(self, sql, *arguments, **options):
        """Runs statements of which one must fail, and returns the error."""
        result = self.run("-S", *arguments, input=sql, **options)
        assert result.returncode == 1, result.stderr
        assert result.stderr.startswith("FAILED: ")
        return result.stderr

    def measure(self, sql, *arguments):
        """Runs statements that must succeed. Returns the output, and the peak memory in MiB."""
        report = self.folder / "peak"
        result = self.run("-S", *arguments, input=sql, wrapper=["time", "-f", "%M", "-o", report])
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout, int(report.read_text()) / 1024

    def write(self, name, content):
        """Makes a file below the folder, from text or bytes."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def files(self, folder=None):
        """The contents of the files below a folder or the warehouse, less Osmia's own, by name."""
        folder = self.folder / (folder or self.warehouse)
        paths = [
            path
            for path in folder.rglob("*")
            if path.is_file() and ".osmia" not in str(path.relative_to(folder))
        ]
        return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(paths)}


@pytest.fixture
def osmia(tmp_path):
    return Osmia(tmp_path)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Installed in one folder and then moved, so that no absolute path can help it."""
    folder = tmp_path_factory.mktemp("install")
    command = ["cmake", "--install", PROGRAM.parent, "--prefix", folder / "first"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def java():
    """The variables with which Osmia finds Hive's classes, fetched as a user would fetch them."""
    data = Path(os.environ.get("TESTBED_HOME", Path.home() / ".cache" / "osmia-testbed")) / "java"
    if not (data / "fetched").exists():
        environment = {**os.environ, "XDG_DATA_HOME": str(data)}
        subprocess.run([PROGRAM, "fetch-hive"], env=environment, check=True)
        (data / "fetched").touch()
    return {"HIVE_HOME": str(data / "osmia" / "hive"), "XDG_CACHE_HOME": str(data)}


def testbed(*arguments, **options):
    """Runs the test-bed's command, which must succeed, and returns what it prints."""
    done = subprocess.run([TESTBED, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def running_services():
    return set(testbed("running").split())


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session):
    """Workers share the servers, so only their controller stops those that were not up before."""
    before = running_services()
    try:
        return (yield)
    finally:
        if not hasattr(session.config, "workerinput"):
            testbed("down", *(running_services() - before))


@pytest.fixture(scope="session")
def service():
    """Starts a server of the test-bed, unless it is up."""

    @functools.cache
    def start(name):
        if name in NEED_MICROMAMBA and not shutil.which("micromamba") and "CI" not in os.environ:
            pytest.skip(f"the test-bed's {name} is installed by micromamba, which is missing")
        testbed("up", name)

    return start


@pytest.fixture(autouse=True)
def needed_services(request, service):
    for marker in request.node.iter_markers("needs"):
        for name in marker.args:
            service(name)


testbed.__test__ = False  # pytest would take it for a test, by its name
