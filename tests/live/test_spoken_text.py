"""What is said, and what is taken down."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.live.dictation import Dictation, asked_for
from agent.live.phrases import after_wake_words, phrase
from agent.tts import wording
from agent.tts.local import pronounced
from agent.tts.sentences import LONGEST_SENTENCE, Sentences
from agent.turn_end.wording import dangles

MARKDOWN = (
    "## Sizes\nThe **file** is 98.6 KB, e.g. for `notes.txt`. See [the docs](https://example.org/a).\n"
    "```python\nprint('a. b')\n```\n1. First _point_.\n- Second point\n| a | b |\n|---|---|\n"
    "Run `x = {1: 2}` now! 🎉"
)
SPOKEN = (
    "Sizes The file is 98.6 KB, e.g. for notes.txt. See the docs. The code is on the screen. "
    "First point. Second point There is a table on the screen. Run … now!"
)


def streamed(text, cuts):
    sentences = Sentences("en")
    early = [it for cut in sorted(cuts) for it in sentences.take(text[:cut], whole=False)]
    return [*early, *sentences.take(text, whole=True)]


@settings(derandomize=True, deadline=None)
@given(st.sets(st.integers(0, len(MARKDOWN))))
def test_however_a_reply_is_split_no_markup_is_spoken_and_numbers_stay_whole(cuts):
    sentences = streamed(MARKDOWN, cuts)
    assert " ".join(sentences) == SPOKEN
    assert any("98.6 KB" in sentence for sentence in sentences)


@settings(derandomize=True, deadline=None)
@given(st.text("ab .\n`|*[]1。", max_size=600), st.sets(st.integers(0, 600), max_size=5))
def test_any_text_gives_bounded_sentences_without_markup(text, cuts):
    for sentence in streamed(text, cuts):
        assert len(sentence) <= LONGEST_SENTENCE
        assert not set(sentence) & set("`|*[]\n")


def test_mandarin_is_cut_at_its_own_marks():
    assert list(Sentences("zh").take("好的。还要别的吗？没", whole=False)) == [
        "好的。",
        "还要别的吗？",
    ]


def test_names_and_sizes_are_pronounced():
    assert (
        pronounced("my_notes.txt and a.json, 2 MB")
        == "my notes dot T X T and a dot json, 2 megabytes"
    )


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (("create_file", {"path": "b.txt", "content": "1\n2"}), "Create b.txt with 2 lines?"),
        (("append_text", {"path": "a.txt", "content": "tea"}), "Edit a.txt, adding 1 line?"),
        (
            ("edit_file", {"path": "a.txt", "old": "milk", "new": "tea"}),
            "Edit a.txt, changing 1 line?",
        ),
        (("read_file", {"path": "a.txt"}), "Here is a.txt. milk"),
        (("read_file", {"path": "a.py"}), "Here is a.py. The code is on the screen."),
        (("list_files", {}), "2 files in the workspace. a.py, a.txt"),
    ],
)
def test_changes_and_code_are_described(user, step, said):
    user.has({"a.txt": "milk\n", "a.py": "print(1)\n"})
    assert " ".join(streamed(wording.in_the_end(user.plans(step)), [])) == said


def test_a_long_file_is_read_only_in_part(user):
    user.has({"a.txt": "This is a sentence. " * 5000})
    said = wording.in_the_end(user.plans(("read_file", {"path": "a.txt"})))
    assert len(said) < 1000 and said.endswith("sentence.\nThe rest is on the screen.")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Take dictation into journal.md.", "journal.md"),
        ("Okay, start dictation in a new file called ideas dot txt", "ideas dot txt"),
        ("Take dictation.", ""),
        ("开始听写到日记.md", "日记.md"),
        ("Add take dictation to notes.txt", None),
    ],
)
def test_dictation_is_asked_for(text, name):
    assert asked_for(text) == name


def test_dictation_tells_its_controls_from_its_words():
    dictation = Dictation("a.txt")
    dictation.add("We sell a new line of hats. They are red. Scratch that. New line buy wool")
    dictation.add("Do not scratch that table, stop dictation. Ignored.")
    assert dictation.text == "We sell a new line of hats.\nbuy wool Do not scratch that table"
    assert dictation.is_over


def test_closed_phrases_are_whole_utterances():
    assert [phrase(it) for it in ("Okay, stop.", "Uh-huh.", "Stop the timer.")] == [
        "hush",
        "listening",
        None,
    ]
    assert [
        after_wake_words(it) for it in ("Hey Sayso, undo", "Hey, Say-So!", "If you say so")
    ] == ["undo", "", None]
    assert [dangles(it) for it in ("Move it to.", "把它改名为", "Create a.txt", "Read data")] == [
        True,
        True,
        False,
        False,
    ]
