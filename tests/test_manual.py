"""Runs the manual's `sh` and `python` blocks as they stand, in one folder for each page."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, three_signals

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# `make` is how these tests were started, and the other two have tests of their own.
RUN_ELSEWHERE = re.compile(r"make |\. \.venv|paralimr (companion|doctor|learn live)")
SHORTENED = {"--from live": "--from live --epochs 1 --set exemplars=12"}


def code_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def headings(page):
    return page.read_text("utf-8").lower().replace("'", "")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_its_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in headings(target)


@pytest.mark.parametrize(
    "name",
    [
        "README",
        *(
            f"docs/{n}"
            for n in ("command-line", "survey", "monitoring", "measuring", "training", "teaching")
        ),
    ],
)
def test_its_commands_work(name, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    lines = "".join(code_of(ROOT / f"{name}.md", "sh")).splitlines()
    commands = [line for line in lines if not RUN_ELSEWHERE.match(line)]
    assert commands
    for command in commands:
        for written, quicker in SHORTENED.items():
            command = command.replace(written, quicker)
        subprocess.run(
            command, shell=True, check=True, cwd=tmp_path, env={**os.environ, "PATH": path}
        )


def test_the_python_examples_work(tmp_path):
    beacon = [ROOT / "examples/chirp_beacon.py", "beacon.cf32", "--seconds", "0.3", "--strange"]
    subprocess.run([sys.executable, *beacon], cwd=tmp_path, check=True)
    outputs = [
        subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
        for code in code_of(ROOT / "docs/blocks.md", "python")
    ]
    assert ["unknown" in output for output in outputs] == [True, True]


def test_the_surveys_python_example_works(tmp_path):
    three_signals().tofile(tmp_path / "band.cf32")
    (code,) = code_of(ROOT / "docs/survey.md", "python")
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).count(b"closed") == 3


def test_the_toolkits_python_example_works(tmp_path):
    (script := tmp_path / "example.py").write_text(*code_of(ROOT / "docs/library.md", "python"))
    assert b"PAM4" in subprocess.check_output([sys.executable, script], cwd=tmp_path)
