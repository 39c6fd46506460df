import pytest

from agent.intent.answers import choice, verdict


@pytest.mark.parametrize(
    "text", ["Yes.", "yeah, go ahead", "OK, do it please", "好的", "確認。", "可以啊"]
)
def test_approvals(text):
    assert verdict(text) == "yes"


@pytest.mark.parametrize(
    "text", ["No.", "don't", "Don’t do it", "yes, no, wait", "不要", "算了吧", "不好"]
)
def test_rejections(text):
    assert verdict(text) == "no"


@pytest.mark.parametrize(
    "text",
    [
        "yes, but call it b.txt",
        "yes but",
        "okay?",
        "yesterday",
        "not sure",
        "thanks",
        "好像不对劲",
        "",
        "是吗",
    ],
)
def test_neither(text):
    assert verdict(text) is None


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("the second one", 1),
        ("First.", 0),
        ("the last one", 2),
        ("第二个", 1),
        ("2024", 1),
        ("the one in old", 2),
        ("budget 2023 dot csv", 0),
    ],
)
def test_choosing(text, index):
    options = ["budget_2023.csv", "budget_2024.csv", "old/budget.csv"]
    assert choice(text, options) == options[index]
