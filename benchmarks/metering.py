"""The time and peak memory of a `paralimr` command."""

import subprocess
import sys
import time

# Through a small process in between, because a child's peak starts at its parent's.
_METER = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def seconds_and_megabytes(*arguments):
    command = [sys.executable, "-c", _METER, sys.executable, "-m", "paralimr_cli"]
    start = time.perf_counter()
    peak = subprocess.check_output([*command, *map(str, arguments)])
    return time.perf_counter() - start, int(peak) * 1024 / 1e6
