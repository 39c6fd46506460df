import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from agent.turn_end import detector, smart_turn
from agent.turn_end.protocol import Pause
from agent.turnlab.recording import Recording
from agent.turnlab.running import Runner
from tests.conftest import MODELS
from tests.turnlab.calls import call

pytestmark = pytest.mark.slow


@pytest.fixture(scope="session")
def smart_turn_file(tmp_path_factory):
    """From its makers' wheel, which is fetched once."""
    if not (file := MODELS / smart_turn.FILE).exists():
        folder = tmp_path_factory.mktemp("wheel")
        subprocess.run(
            [
                sys.executable,
                "-m",
                "pip",
                "download",
                "-q",
                "--no-deps",
                "-d",
                folder,
                "pipecat-ai==1.19.0",
            ],
            check=True,
        )
        with zipfile.ZipFile(next(folder.iterdir())) as wheel:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(wheel.read(f"pipecat/audio/turn/smart_turn/data/{file.name}"))
    return file


def check_causality(runner, count):
    """Whatever follows a moment, and whatever a muted channel holds, the scores by then stand."""

    def scores(recording, condition, by_ms):
        stream = runner.stream(recording, ("call", 0, None), condition)
        return [row for row in zip(stream.time_ms, stream.score, strict=True) if row[0] <= by_ms]

    @examples(max_examples=count, derandomize=True, deadline=None)
    @given(
        st.sampled_from([8000, 16000, 44100]),
        st.integers(1500, 3500),
        st.sampled_from(["both", "user-only"]),
    )
    def check(rate, cut_ms, condition):
        original = Recording(rate, call(rate)[0][:, : 4 * rate])
        noise = np.random.default_rng(cut_ms).integers(
            -20000, 20000, original.samples.shape, np.int16
        )
        changed = np.where(np.arange(4 * rate) >= cut_ms * rate / 1000, noise, original.samples)
        if condition == "user-only":
            changed[1] = noise[1]
        before = scores(original, condition, cut_ms)
        assert before and before == scores(replace(original, samples=changed), condition, cut_ms)

    check()


@pytest.mark.parametrize(("name", "count"), [("silence", 12), ("sayso", 4), ("smart-turn", 6)])
def test_no_detector_hears_the_future_or_a_muted_channel(
    name, count, settings, real_engines, smart_turn_file
):
    settings = settings.changed(smart_turn_model=str(smart_turn_file))
    check_causality(
        Runner(name, detector(name, settings, real_engines), settings, real_engines, print), count
    )


@pytest.mark.parametrize("rate", [8000, 44100])
def test_a_frames_time_includes_the_resamplers_delay(rate):
    frames = list(Recording(rate, call(rate)[0]).frames(0, user_only=False))
    assert all(0 < frame.time_ms - 32 * number < 10 for number, frame in enumerate(frames, 1))


@pytest.mark.parametrize(
    ("finished", "unfinished"),
    [
        ("Do you deliver on Sundays?", "I was wondering whether you could."),
        ("你们周末开门吗？", "我想问一下你们的。"),
    ],
)
def test_saysos_detector_waits_longer_after_unfinished_words(
    settings, real_engines, finished, unfinished
):
    own = detector("sayso", settings, real_engines)
    ended, held = (
        own.judge(Pause(np.zeros(160, np.int16), text)) for text in (finished, unfinished)
    )
    assert ended(0.2) > 0.5 > held(0.6) > held(0.2)
