"""Whatever text Sayso's own parsers get, they end, and raise nothing but a SaysoError.

The long inputs would take hours with a pattern that backtracks, so no test needs a clock.
"""

import json
import re
from contextlib import suppress
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent import env_file
from agent.api.conversations import _Carrier
from agent.intent import answers, frames, misheard, script, spoken_names, vocabulary
from agent.intent.clause_steps import steps_of
from agent.intent.recovery import recover_steps
from agent.intent.tagger import WEIGHTS
from agent.intent.tagging import Clause, Span
from agent.knowledge.passages import passages_in, pieces_of
from agent.knowledge.periods import period_in
from agent.models.encoder import metadata_of
from agent.outside.mcp_config import read_servers
from agent.results import TurnResult
from agent.settings import Settings
from agent.tts.sentences import Sentences
from agent.tts.wording import in_the_end
from agent.turnlab.points import Labels
from executors import diff, languages, matching
from executors.actions import registry
from executors.code_writing import definitions, first_block
from executors.errors import SaysoError
from executors.key_sentences import key_sentences, sentences
from executors.listing import Listings
from executors.plan import Step
from executors.text_files import TextFile
from tests.workspace.desk import patched

fuzz = settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

FRAGMENTS = [
    *" ,.\n\r\t/\\_-*#|`\"'()[]{}<>:=!?$~\0",
    *"a,txt,notes, dot , slash ,the ,second,last,twenty ,yes,no,it,def ,yesterday,12,²,٣".split(
        ","
    ),
    *"点十二个的是。，İßſ\u0301\u2028\ufeff😀",
    "```",
    "<think>",
]
LABELS = json.loads(metadata_of(WEIGHTS)["labels"])

texts = st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=25).map(
    "".join
)


def values_with(*keys):
    """JSON whose objects have the keys that a parser looks for."""
    words = st.sampled_from([*keys, *registry()])
    return st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | words | texts,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner),
        max_leaves=8,
    )


def one_clause(intent, slot):
    return lambda text: steps_of(
        text, [Clause(intent, 0, len(text), (Span(slot, 0, len(text)),) if slot else ())]
    )


PARSERS = {
    "name": spoken_names.written,
    "heard name": lambda text: spoken_names.written(text, heard=True),
    "number": vocabulary.number_in,
    "digits": vocabulary.with_digits,
    "kind": vocabulary.extensions_of,
    "verdict": answers.verdict,
    "choice": lambda text: answers.choice(text, ["a.txt", "notes/a.txt"]),
    "misheard": lambda text: misheard.as_written_in(text, "notes"),
    "language": lambda text: script.language_of(text, "en"),
    "edit": one_clause("edit_file", ""),
    "task number": one_clause("cancel_task", ""),
    "query": one_clause("search_files", "query"),
    "plan": recover_steps,
    "period": period_in,
    "passages": lambda text: [pieces_of(passage) for passage in passages_in(text)],
    "key sentences": lambda text: key_sentences(text, 50),
    "speech": lambda text: list(Sentences("en").take(text, whole=True)),
    "block": first_block,
    "definitions": definitions,
    "loose words": lambda text: re.compile(matching.loosely(text)),
}


@fuzz
@given(texts)
def test_any_text_is_parsed(text):
    for parse in PARSERS.values():
        parse(text)


@pytest.mark.parametrize(
    ("parser", "unit", "ending"),
    [
        ("name", " ", "x"),
        ("heard name", ", ", "x"),
        ("heard name", "a. ", "x"),
        ("query", "\n", "x"),
        ("edit", "change ", "nothing"),
        ("task number", "1", "x"),
        ("digits", "十", "x"),
        ("plan", "[", ""),
        ("period", "the other ", ""),
        ("block", "`", ""),
        ("loose words", "a ", ""),
    ],
)
def test_a_long_repetition_is_parsed(parser, unit, ending):
    PARSERS[parser](f"a{unit * (200_000 // len(unit))}{ending}")


@fuzz
@given(texts)
def test_plain_text_keeps_every_index(text):
    assert len(script.plain(text)) == len(text)


@fuzz
@given(texts)
def test_sentences_and_passages_lose_no_character(text):
    for split in sentences, passages_in:
        assert "".join("".join(split(text)).split()) == "".join(text.split())


@st.composite
def tagged(draw):
    text, clauses = "", []
    for intent in draw(st.lists(st.sampled_from(LABELS["intents"]), min_size=1, max_size=3)):
        start, spans = len(text), []
        slots = st.sampled_from(LABELS["takes"].get(intent) or [""]) | st.sampled_from(
            LABELS["slots"]
        )
        for slot, words in draw(st.lists(st.tuples(slots, texts.filter(str.strip)), max_size=4)):
            spans += [Span(slot, len(text), len(text) + len(words.strip()))] * bool(slot)
            text += f"{words.strip()} "
        text += "now "
        clauses.append(Clause(intent, start, len(text) - 1, tuple(spans)))
    return text, clauses


@fuzz
@given(tagged())
def test_any_tagging_gives_known_steps(request):
    kind, steps = steps_of(*request)
    assert kind != "steps" or (steps and all(step.intent in registry() for step in steps))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_frame_marks_what_was_filled_in(language):
    random = Random(0)
    for group in frames.frames(language).values():
        for frame in random.sample(group, min(20, len(group))):
            parts = frames.expand(frame, lambda _name: [("value", "*")], random)
            text, clauses = frames.assemble(parts, " ")
            marked = [piece.strip() for part in parts for piece, slot in part.pieces if slot]
            spans = [text[span.start : span.end] for clause in clauses for span in clause.spans]
            assert spans == list(filter(None, marked))


@fuzz
@given(values_with("steps", "intent", "parameters", "path", "line"), texts, st.integers(0, 200))
def test_a_damaged_reply_gives_known_steps_or_none(value, damage, at):
    whole = json.dumps({"steps": [{"intent": "edit_file", "parameters": value}, value]})
    for reply in whole, whole[:at] + damage + whole[at:]:
        assert all(step.intent in registry() for step in recover_steps(reply) or [])


@fuzz
@given(texts, texts.filter(str.strip))
def test_words_between_spaces_are_found(around, words):
    file = TextFile("a.txt", f"{around} {words} {around}".replace("\r", ""))
    with suppress(SaysoError):
        matching.lines_with(file, words)
    assert matching.pattern_for(file, words.replace("\r", "")).search(file.text)


def test_a_row_of_symbols_is_looked_for_in_another():
    file = TextFile("a.py", f"{'#' * 120}\n# # Title\n")
    with pytest.raises(SaysoError, match="does not contain"):
        matching.lines_with(file, f"{'#' * 40} Title")
    assert matching.lines_with(file, "## title") == [1]


@fuzz
@given(*[st.lists(st.sampled_from(["a\n", "b\n", "\n", "-\n", "@@ c\n"]), max_size=30)] * 2)
def test_a_diff_turns_one_side_into_the_other(before, after):
    assert patched("".join(before), diff.unified(before, after)) == "".join(after)


@fuzz
@given(texts, st.sampled_from(languages.LANGUAGES))
def test_any_code_is_checked(code, language):
    languages.syntax_error(f"{code}\ud800", language)
    languages.syntax_error(code, language)


@pytest.mark.parametrize("name", ["a.py", "a.json", "a.toml", "a.js"])
@pytest.mark.parametrize("unit", ["a ", "[", "-"])
def test_code_that_overflows_its_parser_is_a_syntax_error(name, unit):
    assert languages.syntax_error(f"x = {unit * 3000}", languages.of_file(name))


@fuzz
@given(texts, st.sampled_from(["read_file", "list_files", "run_code", "use_tool"]))
def test_any_output_is_put_into_speech(output, intent):
    steps = [Step(intent=intent, output=output)]
    text = in_the_end(TurnResult(turn_id="t", session_id="s", status="done", steps=steps))
    spoken = Sentences("en")
    for end in range(0, len(text) + 5, 5):
        assert all(spoken.take(text[:end], whole=end >= len(text)))


@fuzz
@given(texts | values_with("type", "confirm", "asleep").map(json.dumps))
def test_an_unknown_control_gets_an_error(text):
    conversation = SimpleNamespace(outbox=[])
    _Carrier(None, conversation)._obey(text)
    assert [event["type"] for event in conversation.outbox] == ["error"]


@fuzz
@given(before=texts, value=st.text('ab #$=:/"点', min_size=1))
def test_a_saved_variable_is_read_back(tmp_path, before, value):
    (file := tmp_path / ".env").write_bytes(f"KEPT=1\n{before}".encode())
    env_file.save_variables(file, {"SAYSO_TOKEN": value})
    read = env_file.read_variables(file)
    assert read["KEPT"] == "1"
    if not {"'", '"'} & set(before):  # an open quote takes in the lines after it
        assert read["SAYSO_TOKEN"] == value


@fuzz
@given(entry=values_with("command", "url", "args", "env", "cwd", "timeout", "autoApprove"))
def test_any_server_list_is_read_or_explained(tmp_path, entry):
    (file := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"a": entry}}))
    with suppress(SaysoError):
        read_servers(Settings(workspace=tmp_path / "workspace", home=tmp_path, mcp_config=file))


@fuzz
@given(rows=st.lists(texts | st.sampled_from(["a.wav,1,0", "a.wav,1e999,1", ",,"]), max_size=3))
def test_any_points_are_read_or_explained(tmp_path, rows):
    lines = ["file,decision_ms,may_reply", *rows]
    (file := tmp_path / "points.csv").write_bytes("\n".join(lines).encode())
    with suppress(SaysoError):
        assert Labels.read(file).points


@fuzz
@given(rules=texts)
def test_any_ignore_file_leaves_hidden_files_private(tmp_path, rules):
    (tmp_path / ".gitignore").write_bytes(rules.encode())
    (tmp_path / "notes.txt").touch()
    listings = Listings(tmp_path)
    with suppress(SaysoError):
        assert listings.is_private(".gitignore")
        assert listings.is_private("notes.txt") != bool(listings.visible()[0].files)
