"""Real audio through the real decoder, VAD and recogniser."""

import io
from dataclasses import replace

import av
import numpy as np
import pytest

from agent.audio import decoding
from agent.audio.decoding import SAMPLE_RATE, BadAudio, decode
from agent.audio.vad import SpeechScorer, speech_pieces
from agent.intent.answers import verdict
from agent.stt.whisper import Whisper
from agent.turn_request import TurnRequest
from tests.speech import spoken

pytestmark = pytest.mark.slow

SENTENCE = "Please show me the shopping list."


def samples(text):
    return decode(io.BytesIO(spoken(text)))


def noise(seconds, level):
    return np.random.default_rng(0).normal(0, level, int(seconds * SAMPLE_RATE)).astype(np.int16)


class WriteOnly(io.BytesIO):
    """A muxer cannot go back to write a duration, just as in a browser's recorder."""

    def seekable(self):
        return False


def encoded(audio, container="wav", codec="pcm_s16le", rate=16000, layout="mono", **options):
    file = io.BytesIO() if container in ("wav", "flac") else WriteOnly()
    with av.open(file, "w", container, options) as output:
        stream = output.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(audio[None].copy(), "s16", "mono")
        frame.sample_rate = SAMPLE_RATE
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return io.BytesIO(file.getvalue())


def words(runtime, file):
    return runtime.transcribe(file).text.lower().strip(".!。 ")


@pytest.mark.parametrize(
    "form",
    [
        {"container": "mp4", "codec": "aac", "rate": 44100, "movflags": "frag_keyframe+empty_moov"},
        {"container": "webm", "codec": "libopus", "rate": 48000, "live": "1"},
        {"container": "mp3", "codec": "mp3", "rate": 22050},
        {"container": "flac", "codec": "flac", "rate": 44100, "layout": "stereo"},
        {"codec": "pcm_mulaw", "rate": 8000},
    ],
    ids=lambda form: form["codec"],
)
def test_every_format_gives_the_same_transcript(runtime, form):
    assert words(runtime, encoded(samples(SENTENCE), **form)) == SENTENCE.lower().rstrip(".")


def test_tags_in_an_old_encoding_do_not_stop_a_recording():
    title = "会议录音".encode("gbk") + b"\0\0"
    info = b"INFOINAM" + len(title).to_bytes(4, "little") + title
    clean = encoded(noise(1, 1000)).getvalue()
    tagged = clean.replace(b"data", b"LIST" + len(info).to_bytes(4, "little") + info + b"data", 1)
    assert np.array_equal(decode(io.BytesIO(tagged)), noise(1, 1000))


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"just some text\n" * 99, "not audio")],
    ids=["empty", "text"],
)
def test_junk_names_the_cause(runtime, data, cause):
    result = runtime.submit(TurnRequest("s", audio=io.BytesIO(data))).wait()
    assert (result.status, result.failed_stage) == ("failed", "transcript")
    assert cause in result.answer_text


def test_a_playlist_cannot_bring_in_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.wav").write_bytes(spoken(SENTENCE))
    with pytest.raises(BadAudio):
        decode(io.BytesIO(b"ffconcat version 1.0\nfile other.wav\n"))


@pytest.mark.parametrize(
    "form", [{}, {"container": "webm", "codec": "libopus", "rate": 48000, "live": "1"}]
)
def test_too_long_a_recording_is_refused_with_or_without_a_stated_duration(monkeypatch, form):
    monkeypatch.setattr(decoding, "MAX_HOURS", 2 / 3600)
    with pytest.raises(BadAudio, match="longer than"):
        decode(encoded(noise(5, 100), **form))


def tune(seconds):
    time = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    pitch = 220 * 2 ** (np.array([0, 4, 7, 12])[(time * 4).astype(int) % 4] / 12)
    return (6000 * sum(np.sin(2 * np.pi * n * pitch * time) / n for n in (1, 2, 3))).astype(
        np.int16
    )


@pytest.mark.parametrize(
    "audio", [noise(3, 0), noise(3, 60), noise(3, 4000), tune(4)], ids=range(4)
)
def test_no_speech_makes_no_plan(runtime, audio):
    result = runtime.submit(TurnRequest("s", audio=encoded(audio))).wait()
    assert (result.status, result.steps) == ("no_speech", [])


@pytest.mark.parametrize(("text", "meaning"), [("Yes.", "yes"), ("No.", "no")])
def test_a_brief_answer_is_understood(runtime, text, meaning):
    assert verdict(words(runtime, io.BytesIO(spoken(text)))) == meaning


def test_a_spoken_thank_you_is_not_taken_for_noise(runtime):
    assert words(runtime, io.BytesIO(spoken("Thank you."))) == "thank you"


def test_room_tone_after_a_command_adds_no_words(runtime):
    audio = np.concatenate([samples(SENTENCE), noise(8, 80)])
    assert words(runtime, encoded(audio)) == SENTENCE.lower().rstrip(".")


def out_of_tokens(monkeypatch):
    monkeypatch.setattr("agent.stt.whisper.MOST_TOKENS", 30)


def stopping_early(monkeypatch):
    """Whisper gets only the first sentence of the first piece, as if it took that for the end."""
    encode = Whisper.encode

    def once(self, speech, *rest):
        monkeypatch.setattr(Whisper, "encode", encode)
        opening = speech[: len(samples("The train left the station a little after six."))]
        return replace(encode(self, opening, *rest), seconds=len(speech) / SAMPLE_RATE)

    monkeypatch.setattr(Whisper, "encode", once)


@pytest.mark.parametrize("trouble", [out_of_tokens, stopping_early])
def test_what_whisper_stops_short_of_is_heard_again(runtime, monkeypatch, trouble):
    runtime.engines.recogniser.get()
    trouble(monkeypatch)
    monkeypatch.setattr("agent.stt.local.TIMED_FROM_SECONDS", 4)
    said = (
        "The train left the station a little after six. It was raining in the hills. "
        "We found two seats by the window, and ate our sandwiches. Nobody asked for the tickets."
    )
    heard = words(runtime, io.BytesIO(spoken(said)))
    assert [heard.count(word) for word in ("station", "raining", "window", "tickets")] == [1] * 4


def test_nothing_is_cut_at_thirty_seconds(runtime, monkeypatch):
    monkeypatch.setattr("agent.stt.hearing.SECONDS_AT_ONCE", 40)
    story = (
        "The harbour was quiet that morning, and the boats had not yet come back. "
        "A few children ran along the wall, counting the birds that stood on the roofs. "
        "By noon the wind had turned, and heavy clouds were rolling in from the west. "
        "The baker closed his shutters early and carried the last loaves to the school. "
        "Nobody expected the bridge to hold, although it had been repaired in the spring. "
        "When evening came, the lamps were lit one after another along the empty street. "
        "At last a bell rang far out on the water, and everyone hurried down to the shore. "
        "All seven crews were safe, and they had brought home more fish than ever before. "
        "They sat by the fire until midnight, telling each other what the storm had done. "
    )
    audio = samples(story + "Save it in the garden folder.")
    assert len(audio) > 40 * SAMPLE_RATE
    job = runtime.submit(TurnRequest("s", audio=encoded(audio), summarize=True, plan_only=True))
    events = [event for batch in job.follow() for event in batch]
    assert all(
        word in job.result.user_text for word in ("quiet", "bridge", "shore", "garden folder")
    )
    assert any("part 2 of" in getattr(event, "message", "") for event in events)


def test_pieces_keep_all_the_speech_within_their_limit():
    audio = np.tile(samples(SENTENCE), 12)
    pieces = speech_pieces(audio, 5)
    assert max(map(len, pieces)) <= 5 * SAMPLE_RATE
    assert sum(map(len, pieces)) > 0.9 * len(audio)


def test_scores_do_not_depend_on_how_the_audio_arrives():
    audio, scorer = samples(SENTENCE), SpeechScorer()
    in_parts = np.concatenate([scorer.feed(part) for part in np.array_split(audio, 97)])
    np.testing.assert_allclose(in_parts, SpeechScorer().feed(audio), atol=1e-4)


def test_a_spoken_command_and_a_spoken_yes(user):
    heard = user.says("", audio=io.BytesIO(spoken("Create a folder called garden.")))
    assert "".join(word.text for word in heard.words).strip() == heard.user_text
    assert all(0 < word.probability <= 1 for word in heard.words)
    user.says("", audio=io.BytesIO(spoken("Yes.")))
    assert (user.root / "garden").is_dir()
