"""The actions that use a language model, against a model that misbehaves."""

import random

import pytest

from executors.code_writing import definitions
from executors.errors import CutOff
from executors.text_model import most_tokens

FIB = "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
DOUBLE = "\n\ndef double(n):\n    return 2 * n\n"
CACHED = f"from functools import cache\n\n\n@cache\n{FIB}"
ADD_CACHE = ("edit_file", {"path": "utils.py", "instruction": "add a cache"})


def fenced(code):
    return f"Sure! Here it is:\n```python\n{code}```\nThis code does what you asked."


def write_code(user, **parameters):
    return user.plans(("write_code", {"task": "a Fibonacci function"} | parameters), confirm=False)


def fits(prompt, model):
    text = prompt.system + "".join(message["content"] for message in prompt.messages)
    return most_tokens(text) + prompt.max_tokens <= model.context_tokens


def test_the_file_holds_the_code_alone_and_the_preview_all_of_it(user, model):
    code = FIB + "".join(f"value_{number} = fib({number})\n" for number in range(150))
    model.replies = [fenced(code)]
    asked = user.plans(("write_code", {"task": "a Fibonacci function", "path": "utils.py"}))
    assert asked.pending.changes[0].diff.split("\n")[1:] == [f"+{x}" for x in code.splitlines()]
    user.approves(asked)
    assert user.files() == {"utils.py": code.encode()}


@pytest.mark.parametrize(
    ("path", "bad", "good"),
    [
        ("a.py", fenced("def fib(:\n"), FIB),
        ("a.py", CutOff(), FIB),
        ("a.py", "", FIB),
        ("a.js", fenced("function fib( {\n"), "function fib() {}\n"),
        ("a.sql", "Sure, here is the query: SELECT 1;", "SELECT 1;\n"),
    ],
)
def test_unusable_code_is_retried_once_and_then_refused(user, model, path, bad, good):
    model.replies = [bad, bad, bad, fenced(good)]
    assert write_code(user, path=path).status == "refused"
    assert user.files() == {}
    write_code(user, path=path)
    assert "rejected" in model.prompts[-1].messages[0]["content"]
    assert user.files() == {path: good.encode()}


@pytest.mark.parametrize(
    ("parameters", "code", "name"),
    [
        ({"task": "quick sort"}, FIB, "quick_sort.py"),
        ({"task": "斐波那契函数"}, FIB, "fib.py"),
        ({"path": "profile"}, FIB, "profile.py"),
        ({"path": "src/"}, FIB, "src/fibonacci.py"),
        ({"path": "Dockerfile"}, "FROM scratch\n", "Dockerfile"),
        ({"language": "JavaScript"}, "const fib = (n) => n;\n", "fibonacci.js"),
        ({"language": "java"}, "public class Numbers {}\n", "Numbers.java"),
    ],
)
def test_code_gets_a_fitting_name(user, model, parameters, code, name):
    model.replies = [fenced(code)]
    write_code(user, **parameters)
    assert list(user.files()) == [name]


def test_code_replaces_no_file_and_can_be_appended(user, model):
    user.has({"utils.py": "import os\n"})
    model.replies = [fenced(FIB)] * 2
    write_code(user, path="utils.py")
    write_code(user, path="utils.py", append=True)
    assert user.files() == {
        "utils.py": f"import os\n\n\n{FIB}".encode(),
        "utils_2.py": FIB.encode(),
    }


@pytest.mark.parametrize(
    "bad",
    [
        fenced(f"{CACHED}\n\n# rest unchanged\n"),
        fenced(f"{CACHED}\n\ndef double(n):\n    pass  # ... existing code ...\n"),
        fenced(f"{CACHED}\n\ndef double(n):\n    ...\n"),
        fenced(CACHED),
        fenced(FIB + DOUBLE),
        fenced(CACHED + DOUBLE + "print(\n"),
        CutOff(),
    ],
)
def test_a_lossy_edit_is_retried_or_refused(user, model, bad):
    user.has({"utils.py": FIB + DOUBLE})
    model.replies = [bad, bad, bad, fenced(CACHED + DOUBLE)]
    assert user.plans(ADD_CACHE, confirm=False).status == "refused"
    assert user.files()["utils.py"].decode() == FIB + DOUBLE
    user.plans(ADD_CACHE, confirm=False)
    assert user.files()["utils.py"].decode() == CACHED + DOUBLE


def test_an_ordinary_comment_is_not_taken_for_a_gap(user, model):
    user.has({"utils.py": FIB})
    model.replies = [
        fenced(f"# Returns small n unchanged, and adds the rest of the series.\n{FIB}")
    ]
    assert user.plans(("edit_file", {"path": "utils.py", "instruction": "add a comment"})).pending


@pytest.mark.parametrize(
    ("old", "reply"),
    [
        ("".join(f"item {n}\n" for n in range(10)), "".join(f"item {n}\n" for n in range(9))),
        (
            "A long introduction.\n" * 9 + "```\nrun\n```\n",
            "Title\n" + "A long introduction.\n" * 12,
        ),
    ],
)
def test_an_addition_may_not_lose_lines_of_prose(user, model, old, reply):
    user.has({"a.md": old})
    model.replies = [fenced(reply)] * 2
    result = user.plans(("edit_file", {"path": "a.md", "instruction": "add a title"}))
    assert "dropped" in result.answer_text


def test_a_function_may_go_when_that_was_asked(user, model):
    user.has({"utils.py": FIB + DOUBLE})
    model.replies = [fenced(FIB)]
    user.plans(("edit_file", {"path": "utils.py", "instruction": "remove double"}), confirm=False)
    assert user.files()["utils.py"].decode() == FIB


def test_definitions_are_found_in_several_languages():
    code = (
        "static int *first(int n) {\n  if (n) {\n  } else if (n) {\n  }\n  call(n);\n}\n"
        "func (s *Stack) second() {}\nexport const third = async (a) => a;\n"
    )
    assert definitions(code) == ["first", "second", "third"]


def test_in_a_long_file_only_the_named_function_is_rewritten(user, model):
    rest = "".join(f"\n\ndef other_{number}():\n    return {number}\n" for number in range(900))
    user.has({"utils.py": FIB + rest})
    assert "too long" in user.plans(ADD_CACHE).answer_text
    model.replies = [fenced(CACHED)]
    user.plans(("edit_file", {"path": "utils.py", "instruction": "cache fib"}), confirm=False)
    assert user.files()["utils.py"].decode() == CACHED + rest
    assert fits(model.prompts[0], model)


def test_a_summary_reads_the_file_and_leaves_it_intact(user, model):
    user.has({"notes.txt": "The launch moves to May."})
    model.replies = ["Launch in May."]
    result = user.plans(("summarize_text", {"path": "notes.txt"}))
    assert (result.status, result.answer_text) == ("done", "Launch in May.")
    assert "moves to May" in repr(model.prompts)
    user.plans(("create_file", {"from_previous": True}), confirm=False)
    assert user.files() == {
        "notes.txt": b"The launch moves to May.",
        "notes_summary.txt": b"Launch in May.\n",
    }


@pytest.mark.parametrize(
    ("capable", "reply"),
    [(False, "The launch code is mentioned."), (False, CutOff()), (True, "The code is 7421.")],
)
def test_a_long_summary_fits_the_window_and_keeps_the_first_fact(user, model, capable, reply):
    words = "budget team review plan quarter sales report meeting agreed risk".split()
    chance = random.Random(1)
    filler = " ".join(" ".join(chance.choices(words, k=12)) + "." for _ in range(1000))
    user.has({"long.txt": f"The launch code is 7421.\n{filler}"})
    model.replies, model.capable = [reply], capable
    assert "7421" in user.plans(("summarize_text", {"path": "long.txt"})).answer_text
    assert all(fits(prompt, model) and "7421" in repr(prompt) for prompt in model.prompts)


def test_a_long_letters_greeting_is_no_part_of_its_summary(user, model):
    body = " ".join(f"Room {number} moves to the new building." for number in range(300))
    user.has({"letter.txt": f"Hello everyone,\n\n{body}"})
    model.replies = ["The rooms move."]
    assert user.plans(("summarize_text", {"path": "letter.txt"})).answer_text == "The rooms move."


@pytest.mark.parametrize(
    ("intent", "parameter"),
    [("write_code", "task"), ("create_file", "about"), ("general_chat", "message")],
)
def test_long_requests_fit_the_window_or_are_refused(user, model, intent, parameter):
    model.replies, model.capable = [fenced(FIB)], True
    assert user.plans((intent, {parameter: "word " * 2800})).status != "refused"
    assert fits(model.prompts[0], model)
    assert "too long" in user.plans((intent, {parameter: "word " * 5000})).answer_text


def test_prose_is_composed_and_never_saved_half_written(user, model):
    model.replies = [CutOff(), "Rain falls."]
    step = ("create_file", {"about": "a rain poem"})
    assert user.plans(step, confirm=False).status == "failed"
    user.plans(step, confirm=False)
    assert user.files() == {"rain_poem.txt": b"Rain falls.\n"}


@pytest.mark.parametrize(
    "claim",
    [
        "Saved!",
        "Saved",
        "Okay, done.",
        "Sure, I've saved it as notes.txt for you.",
        "I have created the file.",
        "Your file was saved.",
        "notes.txt has been updated with the list.",
        "好的，已保存。",
    ],
)
def test_chat_cannot_report_a_deed(user, model, claim):
    model.replies = [claim]
    result = user.plans(("general_chat", {"message": "keep that"}))
    assert result.answer_text.startswith("I haven't changed anything.")
    assert result.steps[0].output == ""


@pytest.mark.parametrize(
    "answer", ["In 1990 I moved to Paris.", "Python was created by one person.", "Set the oven."]
)
def test_ordinary_chat_passes(user, model, answer):
    model.replies = [answer]
    assert user.plans(("general_chat", {"message": "tell me"})).answer_text == answer


def test_plain_words_mistaken_for_a_task_put_no_code_into_a_list(user, model):
    user.has({"list.txt": "passport\n"})
    user.approves(
        user.plans(("write_code", {"task": "a torch", "path": "list.txt", "append": True}))
    )
    assert (user.files(), model.prompts) == ({"list.txt": b"passport\na torch\n"}, [])
