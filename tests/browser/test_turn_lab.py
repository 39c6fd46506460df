import pytest
from playwright.sync_api import expect

from agent.cli.main import main
from tests.turnlab.calls import write_call

pytestmark = pytest.mark.slow


def test_a_moved_and_a_changed_label_give_a_new_accuracy(open_tab, tmp_path):
    points = write_call(tmp_path)
    recording = (tmp_path / "call.wav").read_bytes()
    main(["turns", "eval", str(points), "--out", str(tmp_path / "out"), "--detector", "silence"])
    tab = open_tab()
    tab.view("Turn lab")
    tab.page.get_by_label("Results folder").fill(str(tmp_path / "out"))
    tab.page.keyboard.press("Enter")
    expect(tab.card("scores")).to_contain_text("33.3%")

    marks = tab.page.locator(".point circle")
    marks.nth(1).click()
    tab.page.wait_for_function("!document.querySelector('.st-key-lab-audio audio').paused")
    expect(tab.page.locator(".readout")).to_contain_text("silence · both: 0.")
    box = marks.nth(1).bounding_box()
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] / 2 + 30, box["y"], steps=3)
    tab.page.mouse.up()
    tab.button("Save").click()
    expect(tab.card("scores")).to_contain_text("66.7%")

    expect(tab.button("Save")).to_be_disabled()
    marks.nth(2).click()
    tab.page.keyboard.press("r")
    tab.button("Save").click()
    expect(tab.card("scores")).to_contain_text("100.0%")
    assert points.read_text().splitlines()[3].endswith(",0,1,mine")
    assert (tmp_path / "call.wav").read_bytes() == recording
