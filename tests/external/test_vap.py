"""The adapter on the real MaAI, with weights drawn at random in place of its own."""

import os
import subprocess
from contextlib import closing

import pytest

from agent.turn_end import detector
from agent.turnlab.recording import Recording
from agent.turnlab.running import Runner
from executors.errors import SaysoError
from tests.turnlab.calls import call
from tests.turnlab.test_detectors import check_causality

PYTHON = os.environ.get("MAAI_PYTHON", "")
MAKE_WEIGHTS = """
import torch
from maai.models.config import VapConfig
from maai.models.vap import VapGPT
torch.manual_seed(0)
torch.save({"weights": {}}, "cpc.pt")
model = VapGPT(VapConfig())
model.load_encoder("cpc.pt")
torch.save({"weights": model.encoder1.encoder.state_dict()}, "cpc.pt")
weights = model.state_dict()
weights |= {name.replace("encoder1", "encoder"): it for name, it in weights.items()}
torch.save(weights, "vap.pt")
"""
pytestmark = pytest.mark.skipif(not PYTHON, reason="MAAI_PYTHON names an environment with MaAI")


def test_it_streams_causally_and_hears_the_other_channel(settings, tmp_path):
    subprocess.run([PYTHON, "-c", MAKE_WEIGHTS], cwd=tmp_path, check=True)
    files = {"local_model": str(tmp_path / "vap.pt"), "cpc_model": str(tmp_path / "cpc.pt")}
    settings = settings.changed(vap_python=PYTHON, vap_options=files)
    with closing(detector("vap", settings, None)) as vap:
        runner = Runner("vap", vap, settings, None, print)
        recording = Recording(8000, call(8000)[0])
        both, alone = (
            runner.stream(recording, ("call", 0, None), it) for it in ("both", "user-only")
        )
        assert len(both.score) == pytest.approx(recording.duration_ms / 100, abs=1.5)
        assert both.score != alone.score and len(set(both.score)) > 10
        assert vap.facts()["maai"] == "0.2.25"
        check_causality(runner, 3)


def test_a_failure_to_load_is_reported(settings, tmp_path):
    settings = settings.changed(
        vap_python=PYTHON, vap_options={"local_model": str(tmp_path / "none.pt")}
    )
    with pytest.raises(SaysoError, match="MaAI stopped"):
        detector("vap", settings, None)
