"""The tarball and the .deb, each unpacked outside the checkout, run the main job."""

import shutil
import subprocess

import pytest
from conftest import PROGRAM, ROOT


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([ROOT / "scripts" / "package", PROGRAM.parent, folder], check=True)
    return folder


def unpack_tarball(packages, folder):
    subprocess.run(["tar", "-C", folder, "-xf", *packages.glob("*.tar.gz")], check=True)
    (prefix,) = folder.glob("osmia-*")
    libraries = subprocess.check_output(["ldd", prefix / "bin" / "osmia"], text=True)
    assert f"libsqlite3.so.0 => {prefix}" in libraries
    return prefix


def unpack_deb(packages, folder):
    (package,) = packages.glob("*.deb")
    assert "libsqlite3-0" in subprocess.check_output(
        ["dpkg-deb", "-f", package, "Depends"], text=True
    )
    subprocess.run(["dpkg-deb", "-x", package, folder], check=True)
    return folder / "usr"


@pytest.mark.parametrize("unpack", [unpack_tarball, unpack_deb])
def test_the_main_job(osmia, packages, unpack):
    example = shutil.copytree(ROOT / "examples" / "weblog", osmia.folder / "weblog")
    expected = osmia.run("-S", "-f", "report.hql", cwd=example).stdout
    shutil.rmtree(osmia.warehouse)
    prefix = unpack(packages, osmia.folder)
    osmia.program = prefix / "bin" / "osmia"
    assert expected
    assert osmia.run("-S", "-f", "report.hql", cwd=example).stdout == expected
    page = (prefix / "share" / "man" / "man1" / "osmia.1").read_text()
    assert osmia.run("--help").stdout in page
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", prefix / "lib/pkgconfig/osmia.pc"], text=True
    )
    source = osmia.write(
        "version.c", "#include <osmia/osmia.h>\nint main() { return !osmia_version(); }"
    )
    subprocess.run(["cc", source, "-o", osmia.folder / "version", *flags.split()], check=True)
