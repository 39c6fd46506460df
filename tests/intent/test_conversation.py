"""Whole turns through the real fast planner."""

import pytest

from agent.turn_request import HandsFree

CODE = "```python\ndef quick_sort(items):\n    return sorted(items)\n```"


def proposed(result):
    return (
        [(change.kind, change.path) for change in result.pending.changes] if result.pending else []
    )


def test_the_main_job(user, model):
    model.replies.append(f"Here you go:\n{CODE}\nEnjoy!")
    result = user.says("write a quick sort and save it as sorting dot pie")
    assert user.files() == {}
    user.approves(result)
    assert user.files() == {"sorting.py": b"def quick_sort(items):\n    return sorted(items)\n"}


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("create a.txt, no wait, b.txt", [("create", "b.txt")]),
        (
            "um could you please make one.txt and two.txt",
            [("create", "one.txt"), ("create", "two.txt")],
        ),
        ("get rid of the budget file", [("delete", "budget_2024.csv")]),
        ("add delete the budget file to notes.txt", [("edit", "notes.txt")]),
        ("add tea to least dot t x t", [("edit", "lease.txt")]),
        (
            "make a folder called old and move notes.txt into it",
            [("create", "old"), ("move", "old/notes.txt")],
        ),
        ("don't delete notes.txt, just rename it to kept.txt", [("move", "kept.txt")]),
        ("create a Dockerfile", [("create", "Dockerfile")]),
        ("新建一个 utils 点 py", [("create", "utils.py")]),
        ("把 notes.txt 改名為 筆記.txt", [("move", "筆記.txt")]),
        ("Is there a notes.txt?", []),
        ("Don't create plan.txt", []),
        ("delete notes.txt, actually never mind", []),
        ("make notes.txt read-only", []),
        ("别删 notes.txt", []),
        ("create ../outside.txt", []),
    ],
)
def test_what_is_proposed(user, text, changes):
    user.has({"notes.txt": "milk\n", "budget_2024.csv": "a,b\n", "lease.txt": "rent\n"})
    result = user.says(text)
    assert result.status != "failed"
    assert proposed(result) == changes


def test_traditional_and_simplified_give_one_plan(user):
    user.has({"计划.txt": "x\n"})
    plans = [user.says(text, plan_only=True).steps for text in ("删除计划.txt", "刪除計劃.txt")]
    assert plans[0] == plans[1]
    assert plans[0][0].parameters == {"path": "计划.txt"}


def test_a_file_is_found_by_sense(user):
    user.has({"groceries.txt": "milk\n", "taxes.txt": "", "poem.txt": ""})
    assert user.says("read the grocery shopping file").steps[0].output == "milk\n"


def test_a_typed_name_that_is_missing_is_asked_about_not_guessed(user):
    user.has({"note.txt": ""})
    assert user.says("delete notes.txt").options == ["note.txt"]
    assert proposed(user.says("yes")) == [("delete", "note.txt")]


def test_two_candidates_get_one_question(user):
    user.has({"budget_2023.csv": "", "budget_2024.csv": ""})
    assert user.says("delete the budget file").status == "needs_input"
    assert proposed(user.says("the second one")) == [("delete", "budget_2024.csv")]


def test_a_missing_name_is_asked_for(user):
    assert user.says("create a file").status == "needs_input"
    assert proposed(user.says("ideas dot md")) == [("create", "ideas.md")]


def test_a_new_command_outranks_an_open_question(user):
    user.says("create a file")
    assert user.says("list my files").steps[0].intent == "list_files"


def test_a_missing_replacement_is_asked_for(user):
    user.has({"a.txt": "green tea\n"})
    assert user.says("replace green in a.txt").status == "needs_input"
    user.approves(user.says("black"))
    assert user.files() == {"a.txt": b"black tea\n"}


def test_follow_ups(user):
    user.approves(user.says("create list.txt"))
    user.approves(user.says("add apples to it"))
    user.approves(user.says("rename it to fruit.txt"))
    assert user.files() == {"fruit.txt": b"apples\n"}
    assert user.says("undo").status == "done"
    assert user.files() == {"list.txt": b"apples\n"}


def test_save_that(user, model):
    model.replies.append("Rayleigh scattering.")
    user.says("why is the sky blue?")
    user.approves(user.says("save that as sky.txt"))
    assert user.files() == {"sky.txt": b"Rayleigh scattering.\n"}


def test_a_chat_that_ends_in_a_question_does_not_capture_the_next_turn(user, model):
    user.has({"a.txt": ""})
    model.replies.append("Friends, mostly. What about you?")
    assert not user.says("What makes people happy?").pending
    assert user.says("list my files").steps[0].output == "a.txt"


@pytest.mark.parametrize(
    ("answer", "made"), [("Yes.", True), ("好的", True), ("no", False), ("don't", False)]
)
def test_a_confirmation_is_answered_in_words(user, answer, made):
    user.says("create a.txt")
    user.says(answer)
    assert bool(user.files()) == made
    assert user.runtime.waiting(user.session_id) is None


@pytest.mark.parametrize(
    "answer", ["no, call it plan.py", "yes, but call it plan.py", "叫 plan.py 吧"]
)
def test_a_corrected_name_keeps_the_content_and_asks_again(user, model, answer):
    model.replies.append(CODE)
    first = user.says("write quick sort")
    assert proposed(first) == [("create", "quick_sort.py")]
    second = user.says(answer)
    assert (proposed(second), user.files()) == ([("create", "plan.py")], {})
    assert second.pending.changes[0].diff == first.pending.changes[0].diff
    assert user.approves(first).status == "refused"


def test_adding_to_a_file_that_is_still_pending_keeps_both(user):
    user.says("create a.txt containing eggs")
    user.approves(user.says("add milk to it"))
    assert user.files() == {"a.txt": b"eggs\nmilk\n"}


def test_a_bare_yes_answers_only_the_latest_question(user, model):
    model.replies.append("Fine. Shall I tell a joke?")
    user.says("create a.txt")
    user.says("how are you?")
    assert (user.says("yes").status, user.files()) == ("needs_confirmation", {})
    assert (user.says("yes").status, user.files()) == ("done", {"a.txt": b""})


def test_mandarin_is_answered_in_mandarin_without_asking_a_model_that_cannot_write_it(user, model):
    text = "项目将在三月上线。" + "".join(f"第{n}组负责测试模块{n}的接口。" for n in range(40))
    user.has({"报告.txt": text})
    summary = user.says("总结一下报告.txt").answer_text
    assert "三月上线" in summary and len(summary) < len(text) / 2
    assert "SAYSO_LLM" in user.says("天空为什么是蓝色的？").answer_text
    assert user.says("创建 a.txt").answer_text == "要创建 a.txt 吗？"
    assert not model.prompts


def test_two_chinese_code_requests_get_two_telling_names(user, model):
    model.replies += [CODE, "```python\ndef is_prime(n):\n    return n == 2\n```"]
    user.approves(user.says("写一个快速排序"))
    user.approves(user.says("写一个判断质数的函数"))
    assert set(user.files()) == {"quick_sort.py", "is_prime.py"}


def test_a_long_pasted_text_is_summarized_whole(user):
    text = " ".join(
        f"Paragraph {n} says to delete the old report and move on." for n in range(3000)
    )
    (step,) = user.says(f"Summarize this: {text}", plan_only=True).steps
    assert step.intent == "summarize_text"
    assert step.parameters["text"].rstrip(".") == text.rstrip(".")


def test_a_new_name_may_follow_a_plain_no(user):
    user.says("create a.txt containing eggs")
    user.says("no")
    user.approves(user.says("call it b.txt"))
    assert user.files() == {"b.txt": b"eggs\n"}


def test_the_dot_product_is_plain_words(user):
    result = user.says("search for the dot product", plan_only=True)
    assert result.steps[0].parameters["query"].endswith("dot product")


@pytest.mark.parametrize("place", ["the parent folder", "/srv/shared", "../elsewhere"])
def test_an_outside_place_is_refused_not_renamed(user, place):
    user.has({"a.txt": ""})
    assert user.says(f"move a.txt to {place}").status == "refused"


def test_the_same_for_another_file(user):
    user.has({"a.txt": "", "b.txt": "", "old/c.txt": ""})
    user.approves(user.says("move a.txt into the old folder"))
    assert proposed(user.says("same for b.txt", confirm=False)) == [("move", "old/b.txt")]


def test_it_reaches_past_a_folder_that_is_made_for_it(user):
    user.approves(user.says("create a.txt"))
    user.approves(user.says("make a folder called old and move it there"))
    assert list(user.files()) == ["old/a.txt"]


def test_code_goes_into_the_file_that_is_made_for_it(user, model):
    model.replies.append(CODE)
    result = user.says("create a file called tools.py and write a quick sort in it")
    assert proposed(result) == [("create", "tools.py")]


def test_a_name_with_digits_is_neither_cut_nor_guessed_by_sense(user):
    user.has({"utils.py": ""})
    assert proposed(user.says("create a folder called dir2")) == [("create", "dir2")]
    assert not user.says("rename blah1 to blah2").pending


def test_a_misheard_word_is_found_in_the_file_and_always_shown_first(user):
    user.has({"a.txt": "The colour of the lantern.\n"})
    spoken = HandsFree()
    result = user.says("replace color with shade in a.txt", hands_free=spoken, confirm=False)
    assert "+The shade of the lantern." in result.pending.changes[0].diff
    assert user.says("replace color with shade in a.txt").status == "refused"
