"""The real Piper, and OpenAI's SDK against a loopback server that speaks the Realtime format."""

import base64
import json
import threading

import pytest
from websockets.sync.server import serve

from agent.engines import Engines
from agent.jobs import Job
from agent.tts.protocol import VOICE_RATE
from executors.errors import SaysoError
from tests.backends.wire import KEY

pytestmark = pytest.mark.slow

SENTENCE = "Delete the folder reports?"
PCM = bytes(range(200))


@pytest.fixture
def realtime(settings):
    def admit(connection, request):
        server.headers, server.path = request.headers, request.path
        return connection.respond(server.refuses, "No") if server.refuses else None

    def answer(connection):
        server.asked = json.loads(connection.recv())
        for event in server.events:
            connection.send(json.dumps(event))

    with serve(answer, "127.0.0.1", 0, process_request=admit) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.refuses, server.events = 0, says(SENTENCE)
        url = f"http://127.0.0.1:{server.socket.getsockname()[1]}/v1"
        server.settings = settings.changed(
            tts="openai,local", openai_base_url=url, openai_api_key=KEY
        )
        yield server


def says(words, status="completed"):
    return [
        {"type": "response.output_audio.delta", "delta": base64.b64encode(PCM).decode()},
        {"type": "response.output_audio_transcript.delta", "delta": words},
        {"type": "response.done", "response": {"status": status}},
    ]


def speak(settings, language="en"):
    job = Job("", "")
    return Engines.selected_by(settings).voice.get(job).speak(SENTENCE, language), job.backends


def test_openai_speaks(realtime):
    samples, _ = speak(realtime.settings)
    assert samples.tobytes() == PCM
    assert realtime.path == "/v1/realtime?model=gpt-realtime-2.1-mini"
    assert realtime.headers["Authorization"] == f"Bearer {KEY}"
    assert realtime.asked["response"]["input"][0]["content"][0]["text"] == SENTENCE


@pytest.mark.parametrize(
    ("refuses", "events", "reason"),
    [
        (401, [], "did not accept the key"),
        (0, says("Done, it is gone."), "something other"),
        (0, says(SENTENCE, "incomplete"), "broke off"),
        (0, says(SENTENCE)[:2], "broke off"),
        (
            0,
            [{"type": "error", "error": {"message": f"Bad voice for {KEY}"}}],
            "Bad voice for [key]",
        ),
    ],
)
def test_piper_takes_over_when_openai_fails(realtime, refuses, events, reason):
    realtime.refuses, realtime.events = refuses, events
    samples, (failed, answered) = speak(realtime.settings)
    assert reason in failed.passed_over
    assert answered.name == "local" and len(samples) > VOICE_RATE


def test_a_language_without_a_voice_is_named(settings):
    with pytest.raises(SaysoError, match="SAYSO_VOICES has none for de"):
        speak(settings, "de")


def test_a_voice_can_be_a_file(settings, tmp_path):
    speak(settings)
    (file,) = settings.models.glob("*ljspeech*/*.onnx")
    assert len(speak(settings.changed(voices=str(file), models=tmp_path))[0]) > VOICE_RATE


def test_none_is_silent(settings):
    assert len(speak(settings.changed(tts="none"))[0]) == 0


def test_a_bad_voice_name_is_explained(settings):
    with pytest.raises(SaysoError, match=r"SAYSO_VOICES: .* such as en_US-john-medium"):
        settings.changed(voices="robot")
