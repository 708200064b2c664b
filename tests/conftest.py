import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from paralimr_cli.main import main
from scoring import keep_compiled
from support import ROOT, TINY_TRAINING

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def compiled_graphs():
    keep_compiled()


@pytest.fixture(scope="session")
def outside_data():
    """Other people's signals and models, which the project may not hold."""
    folder = Path(os.environ.get("PARALIMR_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no outside data: set PARALIMR_DATA, as docs/results.md describes")
    return folder


@pytest.fixture(scope="session")
def replica(tmp_path_factory):
    path = tmp_path_factory.mktemp("replica") / "replica.h5"
    main(["generate", "rml2016", "--per-class", "20", "--out", str(path)])
    return path


@pytest.fixture(scope="session")
def tiny_run(replica, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    main(["train", "--data", str(replica), "--out", str(folder), *TINY_TRAINING])
    return folder


@pytest.fixture
def command(capsys):
    """Runs `paralimr` in this process and returns what it printed."""

    def run(*arguments):
        capsys.readouterr()
        main(list(map(str, arguments)))
        return capsys.readouterr().out

    return run


@pytest.fixture
def refusal(capsys):
    """Runs `paralimr`, which must fail with one line, and returns that line."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        lines = capsys.readouterr().err.splitlines()
        assert stopped.value.code
        assert len(lines) == 1
        return lines[0]

    return run
