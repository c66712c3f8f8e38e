"""Builds the program and the library with make, and puts them inside the Python package."""

import os
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py


class BuildNative(build_py):
    def run(self) -> None:
        super().run()
        native = Path(self.build_lib).resolve() / "osmia" / "native"
        # pip hides the system's Python packages from what it starts, which make has need of.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run(["make", "bundle", f"PREFIX={native}"], env=environment, check=True)
        # A wheel has no links, and would hold a second copy.
        (native / "lib" / "libosmia.so").unlink()


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    cmdclass={"build_py": BuildNative, "bdist_wheel": WheelForAnyPython},
    distclass=NativeDistribution,
    options={"build": {"build_base": "build/wheel"}, "egg_info": {"egg_base": "python"}},
)
