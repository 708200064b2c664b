import os
import shutil
import subprocess
import sys

import pytest

from companion import compile_flowgraph
from support import ROOT, two_bursts

# Without the checkout on the path, which the editable install puts there.
OUTSIDE_THE_CHECKOUT = """
import sys
sys.path = [sys.argv[1]] + [entry for entry in sys.path if not entry.endswith("gr-paralimr")]
from gnuradio import paralimr
import paralimr_training, paralimr as runtime
paralimr.classifier()
print(paralimr.__file__, runtime.__file__, paralimr_training.__file__, sep="\\n")
"""


def assert_works_from(prefix, tmp_path):
    packages = next(prefix.rglob("paralimr_cli")).parent
    command = [sys.executable, "-c", OUTSIDE_THE_CHECKOUT, packages]
    paths = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert [path.startswith(str(prefix)) for path in paths] == [True] * 3
    two_bursts().tofile(tmp_path / "a.cf32")
    command = [next(prefix.rglob("bin/paralimr")), "classify", tmp_path / "a.cf32"]
    assert b"BPSK" in subprocess.check_output(
        command, env={**os.environ, "PYTHONPATH": str(packages)}
    )
    blocks = next(prefix.rglob("share/gnuradio/grc/blocks"))
    assert compile_flowgraph(ROOT / "examples/classify_recording.grc", tmp_path, blocks).exists()


@pytest.mark.skipif(not shutil.which("cmake"), reason="no cmake")
def test_cmake(tmp_path):
    build, prefix = tmp_path / "build", tmp_path / "prefix"
    settings = [f"-DCMAKE_INSTALL_PREFIX={prefix}", f"-DPYTHON_EXECUTABLE={sys.executable}"]
    configured = subprocess.run(
        ["cmake", "-S", ROOT, "-B", build, *settings], capture_output=True, text=True
    )
    assert (configured.returncode, configured.stderr) == (0, "")
    subprocess.run(["cmake", "--build", build, "--target", "install"], check=True)
    assert_works_from(prefix, tmp_path)
    subprocess.run(["ctest", "--no-tests=error"], cwd=build, check=True)
    subprocess.run(["cmake", "--build", build, "--target", "uninstall"], check=True)
    assert [path for path in prefix.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_pip(tmp_path, source):
    def pip(verb, *arguments):
        options = ["--quiet", "--no-deps", "--no-build-isolation"]
        subprocess.run([sys.executable, "-m", "pip", verb, *options, *arguments], check=True)

    if source == "wheel":
        pip("wheel", "--wheel-dir", tmp_path, ROOT)
    elif not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    package = next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}")
    pip("install", "--ignore-installed", "--prefix", tmp_path / "prefix", package)
    assert_works_from(tmp_path / "prefix", tmp_path)


def test_the_example_runs_as_grcc_compiles_it(tmp_path):
    two_bursts().tofile(recording := tmp_path / 'it\'s a "café".cf32')
    program = compile_flowgraph(ROOT / "examples/classify_recording.grc", tmp_path)
    output = subprocess.check_output([sys.executable, program, "--recording", recording], text=True)
    assert output.index("label . BPSK") < output.index("label . 2FSK")
