import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_a_denied_microphone_is_explained(open_tab):
    tab = open_tab(permissions=[])
    tab.press_record()
    expect(tab.page.get_by_role("alert")).to_contain_text("The microphone is blocked. Allow it")


def test_a_missing_microphone_is_explained(open_tab):
    tab = open_tab()
    # No flag hides a microphone that the machine has, so this gives the browser's answer for none.
    tab.page.add_init_script(
        "MediaDevices.prototype.getUserMedia = "
        "() => Promise.reject(new DOMException('', 'NotFoundError'))"
    )
    tab.page.reload()
    tab.press_record()
    expect(tab.page.get_by_role("alert")).to_contain_text("No microphone was found. Connect one")


def test_an_upload_that_is_not_audio_fails_on_the_transcript_card(open_tab):
    tab = open_tab()
    tab.attach(b"These bytes are no recording.")
    tab.button("Run as a command").click()
    expect(tab.card("transcript").get_by_role("alert")).to_contain_text("not audio")


def test_markup_in_words_files_and_names_stays_text(open_tab, server):
    # The server's own address, because the content policy would hide a request to any other.
    markup = f'<img src="{server.url}/bait.png"> ![a]({server.url}/bait.png) **bold**'
    name = "![a](bait.png) `b` :smile: www.example.com.md"
    for path in name, "page.md":
        (server.workspace / path).write_text(markup)
    tab, requested = open_tab(), []
    tab.page.on("request", lambda request: requested.append(request.url))

    tab.type("read page.md")
    expect(tab.card("result")).to_contain_text(markup)
    tab.type("delete page.md")
    expect(tab.sidebar).to_contain_text(markup)
    tab.type(markup)
    expect(tab.card("transcript")).to_contain_text(markup)
    expect(tab.past_turns().first).to_contain_text(markup)
    tab.view("Files")
    tab.button(name).click()
    expect(tab.card("preview")).to_contain_text(markup)
    expect(tab.button("Download")).to_contain_text(name)
    assert not [address for address in requested if "bait" in address]


def test_an_idle_page_sends_nothing(open_tab):
    tab, sent = open_tab(), []
    tab.page.on("websocket", lambda socket: socket.on("framesent", lambda data: sent.append(data)))
    tab.page.reload()
    tab.record()
    expect(tab.sidebar).to_contain_text("Create notes.txt?")
    expect(tab.recorder.get_by_role("button", name="Record")).to_be_visible()
    expect(tab.page.get_by_test_id("stApp")).to_have_attribute(
        "data-test-script-state", "notRunning"
    )
    assert sent
    sent.clear()
    tab.page.wait_for_timeout(2000)
    assert not sent
