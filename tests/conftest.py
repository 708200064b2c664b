import os
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from paralimr import engines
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


@pytest.fixture
def pretend_gpu(monkeypatch):
    """The GPU's own code on CPU tensors: all but CUDA's streams, graphs and pinning."""
    import torch

    from paralimr.engines import cuda_engine

    class Unrecorded:
        def __init__(self, function, _argument, _counts):
            self._function, self.stream = function, mock.Mock()

        def __call__(self, rows):
            return self._function(rows)

    def on_cpu_tensors(graph, card, device, real=cuda_engine.CudaEngine):
        engine = real(graph, card, "cpu")
        engine.name = engine.name.replace("cpu", device)
        return engine

    stand_in = SimpleNamespace(**vars(torch))
    stand_in.cuda = mock.MagicMock()
    stand_in.empty = lambda *shape, pin_memory: torch.empty(*shape)
    monkeypatch.setattr(engines, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(cuda_engine, "torch", stand_in)
    monkeypatch.setattr(cuda_engine, "Recorded", Unrecorded)
    monkeypatch.setattr(cuda_engine, "CudaEngine", on_cpu_tensors)
    monkeypatch.setattr(cuda_engine, "BATCH_SAMPLES", 1 << 14)
