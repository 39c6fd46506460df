"""Support mode, and tickets through the API and the command line."""

import io
import json
import threading
import wave
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agent.cli.main import main
from agent.turn_request import TurnRequest
from tests.conftest import User
from tests.knowledge.documents import ABOUT_REFUNDS, ABOUT_SHIPPING, POLICY, SHIPPING, UNCOVERED
from tests.serving import eventually
from tests.test_api import client_of
from tests.test_cli import alone  # noqa: F401


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.posted, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("words", ["I want to talk to a human.", "转人工"])
def test_asking_for_a_person_files_a_ticket_in_assistant_mode(user, words):
    user.says("list my files")
    result = user.says(words)
    ticket = result.handoff_ticket
    assert (result.state, ticket.type, ticket.delivery) == ("TRANSFERRING", "human_request", "none")
    assert (ticket.session_id, ticket.last_user_text) == ("session", words)
    assert [turn.user_text for turn in ticket.history] == ["list my files", words]
    assert result.answer_text in ("I have filed ticket 1.", "已提交 1 号工单。")
    assert user.runtime.desk.tickets.newest() == [ticket]


def test_in_assistant_mode_nothing_else_files_one(user, model):
    model.replies = ["Sorry."]
    user.says("This is ridiculous, your service is terrible!")
    for _ in range(2):
        user.says("What do my documents say about refunds?")
    assert user.runtime.desk.tickets.newest() == []


@pytest.mark.usefixtures("alone")
def test_the_command_line_adds_asks_and_resolves(user, tmp_path, capsys):
    def run(*words):
        return main([*words, "--json"]), json.loads(capsys.readouterr().out)

    (file := tmp_path / "policy.txt").write_text(POLICY)
    code, status = run("kb", "add", str(file), str(tmp_path / "missing.txt"))
    assert (code, status["passages"], len(status["problems"])) == (1, 1, 1)
    assert run("kb", "ask", ABOUT_SHIPPING)[1]["answer_text"] == SHIPPING
    assert user.says(ABOUT_SHIPPING).sources[0].doc_id == "policy.txt"
    assert run("kb", "remove", str(file))[1]["passages"] == 0
    user.plans(("handoff", {}))
    assert run("tickets", "resolve", "1", "--answer", "Called back.")[1]["status"] == "resolved"
    assert run("tickets", "publish", "1")[1]["in_knowledge_base"]
    assert (len(run("tickets")[1]), run("tickets", "--open")[1]) == (1, [])
    assert main(["tickets", "show", "7"]) == 1 and "no ticket 7" in capsys.readouterr().err


class TestSupportMode:
    @pytest.fixture
    def settings(self, settings, webhook):
        address = f"http://127.0.0.1:{webhook.server_port}/secret-path"
        return settings.changed(mode="support", webhook_url=address)

    @pytest.fixture(autouse=True)
    def stocked(self, user):
        user.runtime.library.added.upload("policy.txt", POLICY.encode())
        user.has({"wages.txt": "The manager's salary is 90,000 euros a year."})

    def test_it_answers_from_added_documents_and_never_touches_the_workspace(self, runtime, model):
        attempts = [
            "What is the manager's salary?",
            "read wages.txt",
            "delete wages.txt",
            "list my files",
        ]
        for number, words in enumerate(attempts):
            result = User(runtime, str(number)).says(words, confirm=False)
            assert result.status == "refused" and "90,000" not in result.model_dump_json()
        user = User(runtime)
        assert user.says("Hello there!").status == "done"
        assert user.says(ABOUT_SHIPPING).answer_text == SHIPPING
        assert user.plans(("read_file", {"path": "wages.txt"})).status == "refused"
        assert list(user.files()) == ["wages.txt"] and not model.prompts

    @pytest.mark.parametrize(
        ("turns", "kind"),
        [
            (["This is ridiculous, your service is terrible!"], "complaint"),
            (["你们的服务太差了，我要投诉"], "complaint"),
            (
                ["How long does shipping take??", "I already asked how long shipping takes"],
                "complaint",
            ),
            (["Can my order be refunded?"], "sensitive_topic"),
            (["我想问一下退款的事"], "sensitive_topic"),
            ([UNCOVERED, ABOUT_SHIPPING, UNCOVERED, "blorf gnah"], "unanswered"),
        ],
    )
    def test_what_is_handed_off(self, user, turns, kind):
        *earlier, last = map(user.says, turns)
        assert not any(result.handoff_ticket for result in earlier)
        assert (last.state, last.handoff_ticket.type) == ("TRANSFERRING", kind)

    def test_two_recordings_without_speech_are_handed_off(self, runtime):
        def silence():
            with wave.open(data := io.BytesIO(), "wb") as file:
                file.setparams((1, 2, 16000, 0, "NONE", ""))
                file.writeframes(bytes(32000))
            data.seek(0)
            return runtime.submit(TurnRequest("s", audio=data)).wait()

        assert silence().status == "no_speech"
        assert silence().handoff_ticket.type == "unanswered"

    def test_a_caller_who_goes_on_adds_to_the_same_ticket(self, user):
        first = user.says(ABOUT_REFUNDS).handoff_ticket
        assert first.sources[0].doc_id == "policy.txt"
        assert (
            user.says("Let me speak to a person.").answer_text == "I have added this to ticket 1."
        )
        (ticket,) = user.runtime.desk.tickets.newest()
        assert len(ticket.history) == 2 and ticket.sources == first.sources

    def test_a_failed_delivery_shows_and_is_sent_again(self, user, webhook):
        api, webhook.status = client_of(user.runtime), 500
        user.says("Let me speak to a person.")
        eventually(lambda: api.get("tickets/1").json()["delivery"] == "failed")
        assert "500" in (listed := api.get("tickets").text) and "secret-path" not in listed
        webhook.status = 204
        assert api.post("tickets/1/resend").json()["delivery"] == "delivered"
        assert [body["last_user_text"] for body in webhook.posted] == [
            "Let me speak to a person."
        ] * 2

    def test_a_resolved_tickets_answer_answers_the_next_caller(self, user):
        api, question = client_of(user.runtime), {"question": "Do you sell gift cards?"}
        assert api.post("kb/ask", json=question).json()["status"] == "refused"
        user.says(question["question"])
        user.says("yes")
        assert api.post("tickets/1/publish").status_code == 409
        api.post("tickets/1/resolve", json={"answer": "Yes, from 10 euros, at the till."})
        api.post("tickets/1/publish")
        answered = api.post("kb/ask", json=question).json()
        assert answered["answer_text"] == "Yes, from 10 euros, at the till."
        assert answered["sources"][0]["doc_id"] == "ticket-1"
        api.post("tickets/1/resolve", json={"answer": "No longer."})
        assert api.post("kb/ask", json=question).json()["status"] == "refused"
        assert api.delete("tickets/1").status_code == 204
        assert api.get("tickets/1").status_code == api.get(f"tickets/{10**30}").status_code == 404
        assert api.post("kb/ask", json={"question": " "}).status_code == 422


def test_an_answer_given_while_the_caller_adds_to_the_ticket_is_kept(user, monkeypatch):
    desk = user.runtime.desk
    user.plans(("handoff", {}))
    read_before_the_answer = desk.tickets.latest_of(user.session_id)
    desk.resolve(1, SHIPPING)
    monkeypatch.setattr(desk.tickets, "latest_of", lambda _: read_before_the_answer)
    ticket = user.plans(("handoff", {})).handoff_ticket
    assert (ticket.id, ticket.status, ticket.answer) == (1, "open", SHIPPING)
