import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("width", [1280, 390])
def test_a_command_is_given_confirmed_undone_and_looked_up_by_keyboard(open_tab, server, width):
    tab = open_tab(width=width)
    keys = tab.page.keyboard
    tab.tab_to(tab.box)
    keys.type("create todo.txt that says buy milk\n")
    tab.tab_to(tab.page.get_by_role("button", name="Confirm", exact=True))
    keys.press("Enter")
    expect(tab.card("result")).to_contain_text("Created todo.txt.")
    tab.tab_to(tab.button("Undo"))
    keys.press("Enter")
    expect(tab.card("result")).to_contain_text("Undid")
    assert not list(server.workspace.iterdir())
    tab.tab_to(tab.page.get_by_role("tab", name="Assistant"))
    keys.press("ArrowRight")
    keys.press("Enter")
    expect(tab.page.locator("[class*=st-key-past-]")).to_have_count(2)


def test_a_closed_sidebar_holds_no_switch_that_a_key_could_flip_unseen(open_tab):
    tab = open_tab(width=390)
    switch = tab.sidebar.get_by_text("Confirm changes")
    expect(switch).to_be_attached()
    expect(switch).to_be_hidden()
    tab.button("Expand sidebar").press("Enter")
    expect(switch).to_be_in_viewport()
