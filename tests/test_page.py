"""The page's logic, without a browser. tests/browser has the rest."""

import html
import re
import threading

import pytest
from streamlit.testing.v1 import AppTest

from agent.loading import Loading
from agent.results import TurnResult, Word
from agent.runtime import Runtime
from agent.turn_request import TurnRequest
from agent.ui.assistant_page import SUGGESTIONS
from agent.ui.files_page import PAGE_ENTRIES
from agent.ui.text import label, tag
from executors.errors import SaysoError
from executors.plan import Step
from tests.fakes import loaded

CREATE = "create_file", {"path": "a.txt", "content": "hello"}


def script(runtime):
    from agent.ui.page import show_page

    show_page(runtime)


class Page:
    def __init__(self, runtime, session_id="session", view="Assistant"):
        self.runtime, self.view = runtime, view
        self.app = AppTest.from_function(script, args=(runtime,), default_timeout=120)
        self.app.query_params["session"] = session_id
        self.run()

    def run(self):
        self.app.session_state["view"] = self.view
        self.app.run()
        assert not self.app.exception

    def settle(self):
        self.run()
        if job := self.runtime.latest_job(self.app.session_state["session_id"]):
            job.wait()
        self.run()

    def buttons(self, words):
        return [button for button in self.app.button if words in button.label]

    def press(self, words):
        self.buttons(words)[0].click()
        self.settle()

    def type(self, words):
        self.app.chat_input[0].set_value(words)
        self.settle()

    def markup(self, container=None):
        inside = self.app.container(key=container) if container else self.app
        return "".join(element.proto.body for element in inside.get("html"))

    def text(self, container=None):
        return html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", self.markup(container)))


class HeldModel:
    """Writes a first line, then goes on only when it is released."""

    context_tokens, capable = 4096, False

    def __init__(self):
        self.begun, self.released = threading.Event(), threading.Event()

    def write(self, prompt, watch):
        watch("```python\ndef first():\n")
        self.begun.set()
        self.released.wait(60)
        watch(code := "```python\ndef first():\n    return 1\n```")
        return code


@pytest.mark.parametrize(
    ("words", "intent"),
    list(zip(SUGGESTIONS, ["write_code", "create_file", "list_files", "create_file"], strict=True)),
)
def test_each_suggestion_does_what_it_says(runtime, model, words, intent):
    model.replies.append("def fibonacci(n):\n    return n\n")
    Page(runtime).press(words)
    result = runtime.latest_job("session").result
    assert [step.intent for step in result.steps] == [intent]
    assert result.status in ("done", "needs_confirmation")


def test_cancel_changes_nothing(user):
    user.plans(CREATE)
    page = Page(user.runtime)
    assert "+hello" in page.text("pending-sidebar")
    page.press("Cancel")
    assert "Cancelled" in page.text("card-result")
    assert not page.buttons("Confirm")
    assert user.files() == {}


def test_confirm_does_not_approve_a_newer_change_than_the_one_on_screen(user):
    user.plans(CREATE)
    page = Page(user.runtime)
    user.plans(("create_file", {"path": "b.txt"}))
    page.press("Confirm")
    assert user.files() == {}
    assert "Create b.txt?" in page.text("pending-sidebar")


def test_a_change_stays_pending_through_a_listing_and_its_outcome_is_then_shown(user):
    user.plans(CREATE)
    user.plans(("list_files", {}))
    page = Page(user.runtime)
    page.press("Confirm")
    assert "Created a.txt." in page.text("card-result")


def test_undo_and_redo(user):
    user.approves(user.plans(CREATE))
    page = Page(user.runtime)
    page.press("Undo")
    assert user.files() == {}
    page.press("Redo")
    assert user.files() == {"a.txt": b"hello\n"}


def test_with_the_switch_off_a_sure_command_commits_at_once(user):
    page = Page(user.runtime)
    page.app.toggle(key="confirm_changes").set_value(False)
    page.run()
    page.type("create a folder called drafts")
    assert (user.root / "drafts").is_dir()


def test_a_correction_replaces_the_misheard_change(user):
    page = Page(user.runtime)
    page.type("create a folder called draughts")
    page.app.text_area[0].set_value("create a folder called drafts")
    page.press("Run again")
    page.press("Confirm")
    assert [entry.name for entry in user.root.iterdir()] == ["drafts"]


def test_a_question_is_answered_with_a_button(user):
    user.has({"home/notes.txt": "milk", "work/notes.txt": "deadline"})
    page = Page(user.runtime)
    page.type("read notes.txt")
    page.press("work/notes.txt")
    assert [code.value for code in page.app.code] == ["deadline"]


def test_output_streams_and_stop_ends_the_turn(user):
    held = HeldModel()
    user.runtime.engines.model = loaded("language model", held)
    step = Step(intent="write_code", parameters={"task": "one", "path": "one.py"})
    job = user.runtime.submit(TurnRequest("session", "write code", steps=(step,)))
    assert held.begun.wait(60)
    page = Page(user.runtime)
    assert [(code.value, code.language) for code in page.app.code] == [("def first():", "python")]
    page.buttons("Stop")[0].click()
    page.run()
    held.released.set()
    assert job.wait().status == "cancelled"
    page.run()
    assert "Stopped" in page.text("card-result")


def test_a_failure_is_told_on_the_card_of_its_stage(user, model):
    model.replies.append(SaysoError("The model is out of memory."))
    user.plans(("write_code", {"task": "one"}))
    page = Page(user.runtime)
    assert "out of memory" in page.text("card-action")
    assert "out of memory" not in page.text("card-intent") + page.text("card-result")


def test_only_doubtful_words_are_marked(runtime):
    words = [Word(text="read", probability=0.99), Word(text=" least", probability=0.2)]
    heard = TurnResult(turn_id="t", session_id="session", user_text="read least", words=words)
    runtime.history.save(heard)
    page = Page(runtime)
    assert re.findall("<mark.*?>(.*?)</mark>", page.markup("card-transcript")) == ["least"]
    assert "read least" in page.text("card-transcript")


def test_after_a_restart_the_cards_return_and_the_change_has_expired(user, settings):
    user.plans(CREATE)
    restarted = Runtime(settings, user.runtime.engines)
    page = Page(restarted)
    restarted.close()
    assert "Expired" in page.text("card-result")
    assert not page.buttons("Confirm")


def test_a_model_that_failed_to_load_can_be_tried_again(runtime, model):
    outcomes = [OSError("No network.")]
    downloading, may_finish = threading.Event(), threading.Event()
    for engine in runtime.engines.all:
        engine.get()

    def load(report):
        if outcomes:
            raise outcomes.pop()
        report("Downloading 1.2 GB", 0.25)
        downloading.set()
        may_finish.wait(60)
        return model

    runtime.engines.model = engine = Loading("language model", load)
    engine.start()
    engine.wait()
    page = Page(runtime)
    assert "No network." in page.text("models")
    page.press("Try again")
    assert downloading.wait(60)
    page.type("list my files")
    assert "Downloading 1.2 GB" in page.text("models")
    assert "no files" in page.text("card-result")
    may_finish.set()
    engine.wait()
    page.run()
    assert page.text("models") == ""


def test_history_searches_every_session_and_deletes_one(user):
    user.plans(CREATE)
    page = Page(user.runtime, "another", "History")
    assert "No turns yet" in page.text()
    page.app.text_input(key="history_search").set_value("A.TXT")
    page.run()
    page.press("Open")
    assert "+hello" in page.text("card-result")

    page.app.text_input(key="history_search").set_value("")
    page.app.selectbox(key="history_session").set_value("session")
    page.run()
    page.press("Delete this session")
    assert user.runtime.history.sessions() == []


def test_files_are_drawn_a_page_at_a_time_and_hidden_ones_left_out(user):
    user.has({f"logs/{number:03}.log": str(number) for number in range(300)} | {".env": "key"})
    page = Page(user.runtime, view="Files")
    assert "300 files" in page.text()
    assert not page.buttons(".env")
    page.press("logs")
    assert len(page.buttons(".log")) == PAGE_ENTRIES
    page.app.text_input(key="file_query").set_value("299")
    page.run()
    page.press("logs/299.log")
    assert [code.value for code in page.app.code] == ["299"]


def test_the_file_panel_does_not_follow_a_link_out_of_the_workspace(user, tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    (user.root / "link.txt").symlink_to(tmp_path / "outside.txt")
    page = Page(user.runtime, view="Files")
    page.press("link.txt")
    assert not page.app.code
    assert not page.app.get("download_button")


def test_words_cannot_break_out_of_a_tag_or_a_label():
    built = tag("p", "", "<b>", tag("i", "", "&"), title='">')
    assert built == '<p class="" title="&quot;&gt;">&lt;b&gt;<i class="">&amp;</i></p>'
    assert label("a`` ![b](c)\n\nd") == "``` a`` ![b](c) d ```"
