"""Each speech SDK, unpatched, against a loopback server that speaks its service's format."""

import importlib.util
import io
import wave

import numpy as np
import pytest

from agent.audio.decoding import SAMPLE_RATE, decode
from agent.jobs import Job
from agent.stt.uploads import UPLOAD_SECONDS, upload
from agent.turn_request import TurnRequest
from executors.errors import SaysoError
from tests.backends.conftest import outcomes
from tests.backends.wire import KEY, Fails, Says, Stalls
from tests.speech import spoken

pytestmark = pytest.mark.slow

COMMAND = "Please list all of my files."


@pytest.fixture(params=["openai", "groq"])
def wire(request, wires):
    return wires[request.param]


def wav(samples):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes(samples.tobytes())
    return io.BytesIO(file.getvalue())


def speech(seconds):
    return np.resize(decode(io.BytesIO(spoken(COMMAND))), seconds * SAMPLE_RATE)


def transcribe(user):
    return user.runtime.transcribe(io.BytesIO(spoken(COMMAND)))


def test_speech_is_compressed_and_transcribed(start, wire):
    wire.replies = [Says(" List my files. ")]
    transcript = transcribe(start(stt=wire.name))
    assert (transcript.text, transcript.language) == ("List my files.", "en")
    (request,) = wire.asked
    name, data = request.body["file"]
    assert name == "speech.ogg"
    assert len(data) < len(spoken(COMMAND)) / 5
    assert KEY in request.headers["authorization"]


def test_an_upload_is_still_intelligible(real_engines):
    received = decode(io.BytesIO(upload(decode(io.BytesIO(spoken(COMMAND))))[1]))
    heard = real_engines.recogniser.get().recognise(received, ["en"], [], Job("", ""))
    assert "my files" in heard.text.lower()


def test_silence_is_never_sent(start, wire):
    silence = wav(np.zeros(3 * SAMPLE_RATE, np.int16))
    result = start(stt=wire.name).runtime.submit(TurnRequest("session", audio=silence)).wait()
    assert (result.status, result.backends, wire.requests) == ("no_speech", [], [])


def test_a_long_recording_is_sent_in_parts(start, wires):
    wires["groq"].replies = [Says("One."), Says("Two.")]
    seconds = UPLOAD_SECONDS + 20
    assert start(stt="groq").runtime.transcribe(wav(speech(seconds))).text == "One. Two."
    parts = [request.body["file"][1] for request in wires["groq"].asked]
    assert max(map(len, parts)) < 2_000_000
    assert sum(len(decode(io.BytesIO(part))) for part in parts) > 0.95 * seconds * SAMPLE_RATE


@pytest.mark.parametrize(
    ("reply", "requests", "told"),
    [
        (Fails(401, f"Incorrect API key provided: {KEY}"), 1, "_API_KEY"),
        (Fails(404, "The model has been retired"), 1, "has been retired"),
        (Fails(429, "Slow down", {"Retry-After": "120"}), 1, "rate limit"),
        (Fails(429, "Slow down", {"Retry-After": "0.01"}), 3, "rate limit"),
        (Fails(500), 3, "(500)"),
        (Says("Delete", "dropped"), 3, "broke off"),
    ],
)
def test_a_failure_is_explained(start, wire, reply, requests, told):
    wire.replies = [reply]
    with pytest.raises(SaysoError) as failure:
        transcribe(start(stt=wire.name))
    assert told in str(failure.value)
    assert KEY not in str(failure.value)
    assert len(wire.asked) == requests


def test_a_stall_times_out(start, wire):
    wire.replies = [Stalls()]
    with pytest.raises(SaysoError, match="SAYSO_TIMEOUT_SECONDS"):
        transcribe(start(stt=wire.name, timeout_seconds=1))


@pytest.mark.parametrize(
    ("model", "languages", "sent"),
    [
        ("gpt-transcribe", "en,zh", {"languages[]": ["en", "zh"]}),
        ("whisper-1", "de", {"language": ["de"]}),
        ("whisper-1", "en,zh", {}),
    ],
)
def test_openai_is_told_the_languages_as_its_model_takes_them(start, wires, model, languages, sent):
    transcribe(start(stt="openai", openai_stt_model=model, languages=languages))
    body = wires["openai"].asked[0].body
    assert {name: value for name, value in body.items() if "language" in name} == sent


def test_groq_is_asked_again_when_it_hears_a_language_that_is_not_spoken(start, wires):
    wires["groq"].replies = [Says("Nou.", language="welsh"), Says("No.")]
    assert transcribe(start(stt="groq")).text == "No."
    assert [request.body.get("language") for request in wires["groq"].asked] == [None, ["en"]]


def test_a_spoken_turn_fails_over_and_says_so(start, wires):
    wires["openai"].replies = [Fails(503)]
    wires["groq"].replies = [Says("List my files.")]
    user = start(stt="openai,groq")
    result = user.says("", audio=io.BytesIO(spoken(COMMAND)))
    assert [step.intent for step in result.steps] == ["list_files"]
    assert outcomes(result) == [("openai", True), ("groq", False)]


def test_the_local_fallback_hears_all_of_a_piece_that_was_cut_for_the_cloud(start, wires):
    wires["groq"].replies = [Fails(401)]
    ending = decode(io.BytesIO(spoken("That is the end of the story.")))
    user = start(stt="groq,local", whisper_model="tiny", languages="en")
    transcript = user.runtime.transcribe(wav(np.concatenate([speech(32), ending])))
    assert len(wires["groq"].asked) == 1
    assert "end of the story" in transcript.text.lower()


def test_transformers_without_its_extra_names_the_install_command(start, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *rest: None if name == "torch" else find(name, *rest),
    )
    with pytest.raises(SaysoError, match=r"pip install .*transformers"):
        transcribe(start(stt="transformers"))
