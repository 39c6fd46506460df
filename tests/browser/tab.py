"""The page, as a person uses it."""

import io
import wave

from playwright.sync_api import expect

from tests.speech import spoken

COMMAND = "Create a file called notes dot text that says hello world."


class Tab:
    def __init__(self, page):
        self.page = page
        self.sidebar = page.get_by_test_id("stSidebar")
        self.box = page.get_by_placeholder("or type a command")
        self.recorder = page.frame_locator(".st-key-microphone iframe[data-styled]")

    def card(self, name):
        return self.page.locator(f".st-key-card-{name}")

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def view(self, name):
        self.page.get_by_role("tab", name=name).click()

    def type(self, words):
        self.box.fill(words)
        self.box.press("Enter")

    def tab_to(self, control):
        for _ in range(40):
            self.page.keyboard.press("Tab")
            if control.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError(f"The Tab key never reaches {control}")

    def press_record(self):
        self.recorder.get_by_role("button", name="Record").click()

    def record(self):
        """Records for as long as the fake microphone takes to say COMMAND."""
        self.press_record()
        stop = self.recorder.get_by_role("button", name="Stop and send")
        expect(stop).to_be_visible()
        with wave.open(io.BytesIO(spoken(COMMAND))) as sound:
            self.page.wait_for_timeout(1000 * sound.getnframes() / sound.getframerate() + 1500)
        stop.click()

    def attach(self, data, name="recording.wav"):
        self.page.get_by_test_id("stPopoverButton").filter(has_text="Upload").click()
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        self.page.locator("input[type=file]").set_input_files(file)
        expect(self.button("Run as a command")).to_be_enabled()

    def confirm_in_sidebar(self):
        self.sidebar.get_by_role("button", name="Confirm", exact=True).click()

    def flip_confirmation(self, *, to):
        self.sidebar.get_by_text("Confirm changes").click()
        self.expect_confirmation(to)

    def expect_confirmation(self, is_on):
        expect(self.sidebar).to_contain_text("until you approve" if is_on else "made at once")

    def past_turns(self):
        self.view("History")
        return self.page.locator("[class*=st-key-past-]")
