"""A client that ends its own turns, with Sayso's recogniser and with the realtime services."""

import base64
import json
import threading

import pytest
from websockets.sync.server import serve

from agent.live.conversation import Conversation
from tests.backends.wire import KEY
from tests.serving import eventually

EVENT_NAMES = {
    "openai": ("response.output_audio.delta", "response.output_audio_transcript.delta"),
    "dashscope": ("response.audio.delta", "response.audio_transcript.delta"),
}
VOICE = b"\x07\x00" * 4800


@pytest.fixture
def device(call, user):
    call.conversation = Conversation(
        user.runtime, user.session_id, call.background, push_to_talk=True
    )

    def commit(text, until="response.done"):
        call.say(text)
        call.conversation.commit_input()
        count = len(call.of(until))
        while len(call.of(until)) == count:
            assert call.now < 3000
            call.wait(0.04, streaming=False)

    call.commit = commit
    return call


def test_only_a_commit_ends_the_turn_and_the_reply_comes_at_once(device, user):
    device.say("Create notes.txt.", then=3)
    assert device.ear.calls == 0
    device.commit("")
    (sent,), (played,) = device.of("response.audio_done"), device.of("response.done")
    assert sent["bytes"] == 2 * 24000 * 0.8 and played["at"] - sent["at"] == pytest.approx(
        0.8, abs=0.1
    )
    device.wait(20, streaming=False)
    device.commit("Okay.")
    assert list(user.files()) == ["notes.txt"]


def test_a_commit_without_words_is_answered_too(device):
    device.commit("", until="transcript.discard")
    device.commit("*cough*", until="transcript.discard")
    assert not device.history


def test_a_touch_records_what_was_played(device, user):
    user.has({"story.txt": "The river ran past the old mill. " * 10})
    device.commit("Read story.txt.", until="response.audio_done")
    device.wait(2.1, streaming=False)
    device.conversation.interrupt()
    assert device.history[0].spoken_text == "Here is story.txt. The river"


@pytest.fixture(params=EVENT_NAMES)
def service(request, user):
    audio_event, words_event = EVENT_NAMES[request.param]

    def converse(socket):
        def tell(kind, **fields):
            socket.send(json.dumps({"type": kind, **fields}))

        server.request = socket.request
        for message in socket:
            server.received.append(event := json.loads(message))
            if event["type"] == "input_audio_buffer.commit" and server.hears is None:
                tell("error", error={"message": f"No credit for {KEY}"})
            elif event["type"] == "input_audio_buffer.commit":
                tell(
                    "conversation.item.input_audio_transcription.completed", transcript=server.hears
                )
            elif event["type"] == "response.create":
                tell("response.created")
                tell(words_event, delta=server.says)
                tell(audio_event, delta=base64.b64encode(VOICE).decode())
                if server.finishes:
                    tell("response.done", response={"status": "completed"})

    with serve(converse, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.name, server.received, server.finishes = request.param, [], True
        server.hears, server.says = "Why is the sky blue?", "Air scatters blue light."
        server.kinds = lambda: [event["type"] for event in server.received]
        url = f"http://127.0.0.1:{server.socket.getsockname()[1]}/v1"
        user.runtime.reconfigure(
            realtime=server.name, **{f"{server.name}_base_url": url, f"{server.name}_api_key": KEY}
        )
        yield server


def test_the_service_hears_and_speaks_chat(device, service, model):
    device.commit("one two")
    assert device.said == [service.says] and device.of("response.audio_done")[0]["bytes"] == len(
        VOICE
    )
    assert service.kinds()[-3:] == [
        "input_audio_buffer.commit",
        "session.update",
        "response.create",
    ]
    session = service.received[0]["session"]
    is_openai = service.name == "openai"
    assert (session["audio"]["input"] if is_openai else session)["turn_detection"] is None
    appended = sum(len(base64.b64decode(event.get("audio", ""))) for event in service.received)
    assert appended == 2 * 16 * 512 * (1.5 if is_openai else 1)
    assert service.request.headers["Authorization"] == f"Bearer {KEY}"
    assert service.request.path.startswith("/v1/realtime?model=")
    assert not model.prompts and not device.ear.calls
    assert {use.role for use in device.history[0].backends} == {"stt", "llm", "tts"}


def test_a_file_command_goes_through_the_planner_and_is_confirmed(device, service, user):
    service.hears = "Create notes.txt."
    device.commit("one")
    assert (device.said, user.files()) == (["Create notes.txt?"], {})
    service.hears = "Yes."
    device.commit("two")
    assert list(user.files()) == ["notes.txt"] and "response.create" not in service.kinds()


def test_its_claim_to_have_saved_something_is_never_played(device, service):
    service.says = "I have saved the file."
    device.commit("one")
    assert device.said[0] == "I haven't changed anything."
    assert device.of("response.audio_done")[0]["bytes"] != len(VOICE)


def test_an_interruption_cancels_its_response(device, service):
    service.finishes = False
    device.model_is_stalled.set()
    device.commit("one", until="step.output")
    device.conversation.interrupt()
    eventually(lambda: service.kinds()[-1] == "response.cancel", 10)


def test_its_error_is_reported_without_the_key_and_the_next_turn_works(device, service):
    service.hears = None
    device.commit("one", until="error")
    assert "No credit for [key]" in device.of("error")[0]["message"]
    service.hears = "List my files."
    device.commit("two")
    assert device.result.status == "done"
