import pytest
from playwright.sync_api import expect

from tests.knowledge.documents import ABOUT_SHIPPING, POLICY, SHIPPING, pdf

pytestmark = pytest.mark.slow


def test_an_upload_is_cited_and_a_miss_becomes_a_ticket_and_then_an_answer(open_tab):
    tab = open_tab()
    tab.view("Knowledge")
    files = {"shop <b>.txt": POLICY.encode(), "scan.pdf": pdf([])}
    expect(tab.card("documents")).to_contain_text("0 files")
    tab.page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )
    expect(tab.card("documents")).to_contain_text("scan.pdf: It holds no text")

    tab.view("Assistant")
    tab.type(ABOUT_SHIPPING)
    expect(tab.card("result").locator("blockquote mark")).to_have_text(SHIPPING)
    tab.type("According to my documents, do you sell gift cards?")
    expect(tab.card("result")).to_contain_text("That is not in your documents.")
    tab.button("Yes").click()
    expect(tab.card("result")).to_contain_text("I have filed ticket 1.")

    tab.view("Tickets")
    tab.page.get_by_label("Your answer").fill("Gift cards are sold at the till.")
    tab.page.get_by_role("button", name="Resolve").click()
    tab.button("Add to the knowledge base").click()
    expect(tab.card("ticket-1")).to_contain_text("is in the knowledge base")
    tab.view("Assistant")
    tab.type("Where can I buy gift cards?")
    expect(tab.card("result")).to_contain_text("ticket-1")


def test_a_remembered_fact_is_shown_and_can_be_deleted(open_tab):
    tab = open_tab()
    tab.type("Remember that I prefer tabs.")
    expect(tab.card("result")).to_contain_text("I'll remember")
    tab.view("Knowledge")
    expect(tab.card("memory")).to_contain_text("I prefer tabs")
    tab.button("Forget").click()
    expect(tab.card("memory")).to_contain_text("Nothing yet")
