import base64

import pytest
from playwright.sync_api import expect

from tests.speech import spoken

pytestmark = pytest.mark.slow

# Chromium's own fake microphone plays one file from the start; this one speaks when it is told to.
MICROPHONE = """
navigator.mediaDevices.getUserMedia = async () => {
  const context = new AudioContext(), microphone = context.createMediaStreamDestination();
  const room = new ConstantSourceNode(context, { offset: 0 });
  room.connect(microphone);
  room.start();
  window.say = async (wav) => {
    const bytes = Uint8Array.from(atob(wav), (letter) => letter.charCodeAt(0));
    const buffer = await context.decodeAudioData(bytes.buffer);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(microphone);
    source.start();
  };
  return microphone.stream;
};
"""


def switch_on(tab):
    tab.page.get_by_text("Hands-free", exact=True).click()
    return tab.page.locator(".call")


@pytest.fixture
def talking(open_tab):
    tab = open_tab()
    tab.page.evaluate(f"() => {{ {MICROPHONE} }}")
    tab.bar = switch_on(tab)
    expect(tab.bar).to_have_attribute("data-state", "IDLE")
    tab.say = lambda text: tab.page.evaluate("say", base64.b64encode(spoken(text)).decode())
    tab.sounds = lambda: tab.bar.evaluate("bar => bar.call.player.sources.size")
    return tab


def test_a_command_an_approval_and_an_interruption_need_no_click(talking, server):
    tab = talking
    (server.workspace / "story.txt").write_text("The river ran past the old mill. " * 24)
    tab.say("Make a new folder called projects.")
    expect(tab.bar).to_contain_text("Create the folder projects?")
    expect(tab.sidebar).to_contain_text("Create the folder projects?")
    expect(tab.bar).to_have_attribute("data-state", "IDLE")
    tab.say("Yes, go ahead.")
    expect(tab.card("result")).to_contain_text("Created the folder projects.")
    assert (server.workspace / "projects").is_dir()

    expect(tab.bar).to_have_attribute("data-state", "IDLE")
    tab.say("Please read the story file.")
    expect(tab.bar).to_contain_text("The river ran")
    expect(tab.card("intent")).to_contain_text("Read file")
    tab.page.wait_for_function("document.querySelector('.call').call.player.sources.size")
    tab.page.wait_for_timeout(2000)
    tab.say("Stop talking, please.")
    expect(tab.card("result")).to_contain_text("Interrupted after")
    assert tab.sounds() == 0

    tab.page.get_by_text("Timing").click()
    expect(tab.page.locator(".waterfall")).to_contain_text("First audio")
    expect(tab.page.get_by_text("p95")).to_be_visible()


def test_it_outlives_reruns_and_reconnects_to_ask_again(talking):
    tab, sockets = talking, []
    tab.page.on("websocket", lambda socket: sockets.append(socket.url))
    tab.type("create a file called plan.txt")
    expect(tab.sidebar).to_contain_text("Create plan.txt?")
    expect(tab.past_turns()).to_have_count(1)
    assert not sockets
    tab.bar.evaluate("bar => bar.call.socket.close()")
    expect(tab.bar).to_contain_text("Create plan.txt?")
    assert len(sockets) == 1


def test_the_real_capture_path_hears_a_command_and_one_tab_listens(open_tab):
    tab = open_tab()
    switch_on(tab)
    expect(tab.sidebar).to_contain_text("Create notes.txt?")
    other = tab.page.context.new_page()
    other.goto(tab.page.url.partition("?")[0])
    other.get_by_text("Hands-free", exact=True).click()
    expect(tab.page.locator(".call")).to_have_count(0)
    expect(other.locator(".call")).to_be_visible()


def test_a_blocked_microphone_is_explained(open_tab):
    expect(switch_on(open_tab(permissions=()))).to_contain_text("The microphone is blocked")


def test_a_typed_turn_is_spoken_by_a_switch(open_tab):
    tab = open_tab()
    tab.sidebar.get_by_text("Speak replies").click()
    tab.type("create a file called plan.txt")
    tab.page.wait_for_function("document.querySelector('audio')?.currentTime > 0")
    expect(tab.card("result")).to_contain_text("Voice: local (Piper) answered.")
    expect(tab.page.get_by_test_id("stAudio")).to_have_count(1)
