"""Prints, as a CMake list, where modules go under a prefix and which packages are missing."""

import re
import sys
import sysconfig
from importlib import metadata
from pathlib import Path


def is_installed(requirement: str) -> bool:
    name, _, lowest = requirement.partition(">=")
    try:
        found = metadata.version(name)
    except metadata.PackageNotFoundError:
        return False
    found_numbers, lowest_numbers = (list(map(int, re.findall(r"\d+", v))) for v in (found, lowest))
    return found_numbers >= lowest_numbers


prefix, own = Path(sys.argv[1]).resolve(), Path(sysconfig.get_path("purelib"))
folder = Path("lib", f"python{sysconfig.get_python_version()}", own.name)
if own.is_relative_to(prefix) and prefix != Path("/usr"):
    folder = own.relative_to(prefix)
elif prefix == Path("/usr") and own.name == "dist-packages":
    folder = Path("lib/python3/dist-packages")

project = (Path(__file__).parent.parent / "pyproject.toml").read_text(encoding="utf-8")
requirements = re.findall(r'"(.+?)"', project.partition("\ndependencies = [")[2].partition("]")[0])
missing = [requirement for requirement in requirements if not is_installed(requirement)]
if missing and is_installed("numpy>=1"):
    missing.append(f"numpy=={metadata.version('numpy').split('.')[0]}.*")
print(f"{folder};{' '.join(map(repr, missing)) or 'none'}")
