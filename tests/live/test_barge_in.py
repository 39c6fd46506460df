"""Speech and controls over a reply."""

import pytest

from agent.live.playout import CHUNK_SAMPLES, LEAD_SAMPLES
from agent.tts.protocol import VOICE_RATE
from tests.live.conftest import COUGH

POEM = "One two three four five. Six seven eight nine ten. Eleven twelve thirteen."


@pytest.fixture
def reading(call, user):
    user.has({"poem.txt": POEM})
    call.say("Read poem.txt.")
    call.wait_for("audio")
    call.wait(2.5)


def test_audio_leaves_at_the_pace_of_speech(call, reading):
    first, *_, last = sent = call.of("audio")
    ahead = len(sent) * CHUNK_SAMPLES - (last["at"] - first["at"]) * VOICE_RATE
    assert 0 < ahead <= LEAD_SAMPLES + CHUNK_SAMPLES


@pytest.mark.parametrize("sound", ["Mm-hmm.", "Yeah, okay.", COUGH, "嗯"])
def test_a_sound_of_listening_pauses_the_reply_and_lets_it_finish(call, reading, sound):
    began = call.now
    call.ask(sound)
    (paused,), (resumed,) = call.of("playback.pause"), call.of("playback.resume")
    assert paused["at"] - began < 0.1
    assert not [it for it in call.of("audio") if paused["at"] <= it["at"] < resumed["at"]]
    (turn,) = call.history
    assert (turn.spoken_text, turn.interrupted) == (f"Here is poem.txt. {POEM}", False)


def test_stop_ends_the_reply_and_history_keeps_what_was_played(call, reading):
    call.say("Stop.", then=3)
    (turn,) = call.history
    assert turn.interrupted
    assert turn.spoken_text == "Here is poem.txt. One two three"
    assert call.of("audio")[-1]["at"] < call.of("playback.pause")[0]["at"]
    assert call.of("playback.clear") and call.conversation.state == "IDLE"


def test_go_on_takes_up_the_broken_sentence(call, reading):
    call.say("Wait.", then=1)
    count = len(call.said)
    call.ask("Go on.")
    assert " ".join(call.said[count:]) == POEM


def test_interrupting_twice_is_harmless(call, reading):
    assert call.conversation.interrupt() > 0
    assert call.conversation.interrupt() == 0
    call.wait(1)
    assert len(call.of("response.interrupted")) == 1


def test_sentences_are_spoken_while_the_model_still_writes(call, endless_chat):
    assert call.said[0] == "Air scatters blue"
    assert not call.of("turn.result")


def test_a_new_request_stops_the_model_which_learns_what_went_unheard(call, endless_chat, model):
    call.wait(2.2)
    call.ask("What is the capital of France?")
    assert [turn.status for turn in call.history] == ["cancelled", "done"]
    told = model.prompts[-1].messages[1]["content"]
    assert told.startswith("Air scatters blue light most.") and "did not hear" in told
    assert "straight" not in told


def test_an_interruption_just_after_a_commit_neither_loses_nor_repeats_it(call, user, model):
    model.replies.append("With what?")
    user.has({"list.txt": ""})
    call.ask("Add milk to list.txt.")
    call.say("Yes.")
    call.wait_for("response.started")
    call.wait(0.1)
    call.conversation.interrupt()
    call.wait(0.5)
    call.ask("Go on.")
    assert user.files() == {"list.txt": b"milk\n"}
    assert len({turn.commit_id for turn in call.history if turn.commit_id}) == 1
    assert call.said[-1] == "Edited list.txt."
