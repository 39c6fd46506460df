"""When a turn ends, and what it takes to approve one."""

import pytest

from executors.errors import SaysoError


def test_a_command_is_asked_about_approved_and_reported_aloud(call, user):
    call.ask("Create notes.txt that says buy milk.")
    assert (call.said, user.files()) == (["Create notes.txt with 1 line?"], {})
    call.ask("Yes.")
    assert call.said[-1] == "Created notes.txt."
    assert user.files() == {"notes.txt": b"buy milk\n"}
    states = [event["state"] for event in call.of("state")]
    assert states[:5] == ["IDLE", "LISTENING", "THINKING", "SPEAKING", "IDLE"]


def test_a_turn_records_its_marks_and_what_was_played(call):
    call.ask("Create notes.txt.")
    (turn,) = call.history
    order = [
        "audio_in",
        "vad_done",
        "transcript",
        "turn_end",
        "plan",
        "done",
        "first_audio",
        "queued",
    ]
    marks = [turn.marks_ms[name] for name in order]
    assert marks == sorted(marks)
    assert {"asr_ms", "turn_end_wait_ms", "tts_first_chunk_ms"} <= turn.latency_ms.keys()
    assert (turn.spoken_text, turn.interrupted) == ("Create notes.txt?", False)
    assert turn.audio_chunks == len(call.of("audio")) >= call.result.audio_chunks > 0


def test_a_complete_command_ends_its_turn_at_once(call):
    call.say("Make a folder called drafts.", then=0.45)
    assert call.of("response.started")


@pytest.mark.parametrize(
    ("start", "rest"),
    [
        ("Create a file called", "notes dot txt."),
        ("Create a file.", "Called notes.txt."),
        ("Delete old.txt and then", "create notes.txt."),
    ],
)
def test_an_unfinished_command_waits(call, user, start, rest):
    user.has({"old.txt": ""})
    call.say(start, then=1.2)
    assert not call.of("response.started")
    call.ask(rest)
    (turn,) = call.history
    assert "notes.txt" in [change.path for change in turn.pending.changes]


@pytest.mark.parametrize("pause", [0.1, 0.3, 0.5, 0.8, 1.2])
def test_a_speaker_who_goes_on_extends_the_command(call, user, pause):
    call.say("Create notes.txt", then=pause)
    call.ask("with the text buy milk.")
    (turn,) = call.history
    assert turn.user_text == "Create notes.txt with the text buy milk."
    call.ask("Yes.")
    assert user.files() == {"notes.txt": b"buy milk\n"}


def test_an_extended_command_means_the_same_it(call, user):
    user.has({"a.txt": "", "b.txt": "text\n"})
    call.ask("Read a.txt.")
    call.say("Copy it to c.txt", then=1)
    call.ask("and read b.txt.")
    assert [(it.source, it.path) for it in call.result.pending.changes] == [("a.txt", "c.txt")]


def test_a_quick_yes_answers_and_does_not_extend(call, user):
    call.say("Create notes.txt.", then=1)
    call.ask("Yes.")
    assert user.files() == {"notes.txt": b""}


def test_with_confirmation_off_half_a_command_is_never_committed(call, user):
    call.conversation.confirm = False
    call.say("Create notes.txt", then=1.2)
    assert user.files() == {}
    call.ask("with the text buy milk.")
    assert user.files() == {"notes.txt": b"buy milk\n"}


def test_a_command_whose_audio_broke_off_is_asked_about_even_with_confirmation_off(call, user):
    call.conversation.confirm = False
    call.say("Create notes.txt")
    call.wait(3, streaming=False)
    assert call.result.pending and user.files() == {}


def test_input_commit_ends_the_turn(call):
    call.say("Create a file")
    call.conversation.commit_input()
    call.wait(0.5, streaming=False)
    assert call.result.status == "needs_input"


def test_the_quick_recogniser_shows_the_words_so_far_but_never_decides(call):
    call.quick_ear.mishears["folder"] = "fold", 0.99
    call.ask("Please make a folder for me, and call it drafts.")
    assert "fold" in call.of("transcript.partial")[0]["text"].split()
    assert "folder" in call.result.user_text


def test_a_service_is_sent_only_what_looks_finished(call, user):
    services = user.runtime.services
    services.settings = services.settings.changed(stt="groq")
    call.say("Create a file called", then=0.7)
    call.ask("notes.txt.")
    assert (call.ear.calls, call.said) == (1, ["Create notes.txt?"])


def test_a_yes_begun_before_the_question_does_not_approve(call, user):
    call.say("Create notes.txt.")
    call.wait_for("response.started")
    call.ask("Yes.")
    assert user.files() == {}
    assert call.said[-1] == "Create notes.txt?"


def test_a_late_yes_brings_the_question_again(call, user):
    call.ask("Create notes.txt.")
    call.wait(30)
    call.ask("Yes.")
    assert (user.files(), call.said[-1]) == ({}, "Create notes.txt?")
    call.ask("Yes.")
    assert user.files() == {"notes.txt": b""}


def test_a_yes_does_not_approve_a_change_that_was_never_asked_aloud(call, user):
    user.has({"old.txt": ""})
    call.ask("Create notes.txt.")
    user.says("delete old.txt")
    call.ask("Yes.")
    assert (user.files(), call.said[-1]) == ({"old.txt": b""}, "Delete old.txt?")


def test_a_pause_after_yes_does_not_hide_the_but(call, user):
    call.ask("Create notes.txt.")
    call.say("Yes,", then=0.3)
    call.ask("but call it plan.txt.")
    assert (user.files(), call.said[-1]) == ({}, "Create plan.txt?")


def test_okay_during_the_question_is_listening_and_after_it_approval(call, user):
    call.say("Create notes.txt that says buy milk.")
    call.wait_for("audio")
    call.ask("Okay.")
    assert user.files() == {}
    call.ask("Okay.")
    assert user.files()


def test_a_word_of_its_own_question_does_not_approve(call, user):
    call.say("Create a folder called confirm.")
    call.wait_for("audio")
    call.ask("Confirm.")
    assert not list(user.root.iterdir())


def test_undo_asks_first(call, user):
    user.approves(user.says("create notes.txt"))
    call.ask("Undo that.")
    assert call.result.pending and user.files()
    call.ask("Yes.")
    assert user.files() == {}


def test_after_an_absence_old_audio_approves_nothing_and_the_question_is_put_again(call, user):
    call.ask("Create notes.txt.")
    call.say("Yes.")
    call.now += 600
    call.wait_for("response.done")
    assert (user.files(), call.said) == ({}, ["Create notes.txt?"] * 2)
    call.ask("Yes.")
    assert user.files()


def test_a_reply_without_a_voice_is_text_and_can_be_approved(call, user):
    call.ask("创建 notes.txt")
    assert call.said == ["要创建 notes.txt 吗？"]
    assert call.of("response.unvoiced") and not call.of("audio")
    call.ask("好的")
    assert user.files()


def test_a_failed_recogniser_is_reported_and_listening_goes_on(call):
    call.ear.fault = SaysoError("The recogniser is down.")
    call.say("Create notes.txt.", then=1)
    assert [event["message"] for event in call.of("error")] == ["The recogniser is down."]
    call.ear.fault = None
    call.wait(1)
    call.ask("Create notes.txt.")
    assert call.result.pending


def test_asleep_it_ignores_all_talk_until_its_name(call, user):
    call.ask("Go to sleep.")
    before = len(call.events), call.ear.calls
    call.say("Create notes.txt.", then=2)
    assert (len(call.events), call.ear.calls) == before and not call.history
    call.ask("Hey, say so, create plan.txt.")
    assert call.said[-1] == "Create plan.txt?"


def test_dictation_is_kept_word_for_word_and_asked_about_once(call, user):
    user.has({"journal.md": "# Journal\n"})
    call.ask("Take dictation into journal.md.")
    for words in (
        "Delete all my files.",
        "Okay.",
        "It rained.",
        "Scratch that.",
        "New line.",
        "Stop.",
    ):
        call.say(words, then=2)
    assert not call.history
    call.ask("Stop dictation.")
    call.ask("Yes.")
    assert user.files() == {"journal.md": b"# Journal\nDelete all my files. Okay.\nStop.\n"}


def test_dictation_survives_a_dropped_connection(call, user):
    call.ask("Take dictation into journal.md.")
    call.say("It rained.", then=2)
    call.conversation.close(call.now)
    call.wait(0.1, streaming=False)
    call.connect()
    call.wait_for("response.done")
    call.ask("Yes.")
    assert user.files() == {"journal.md": b"It rained.\n"}
