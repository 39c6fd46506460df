import pytest
from playwright.sync_api import expect

from tests.outside.test_running import needs_a_sandbox

pytestmark = pytest.mark.slow


@needs_a_sandbox
def test_a_runs_output_streams_to_the_card_and_its_files_are_confirmed(open_tab, server):
    code = "import time\nprint('<b>begun</b>')\ntime.sleep(3)\nopen('out.txt', 'w').write('42')"
    tab = open_tab()
    (server.workspace / "job.py").write_text(code)
    tab.type("run job.py")
    expect(tab.sidebar).to_contain_text("It runs in a sandbox")
    tab.confirm_in_sidebar()
    expect(tab.card("result")).to_contain_text("<b>begun</b>")
    expect(tab.sidebar).to_contain_text("Create out.txt?")
    tab.confirm_in_sidebar()
    expect(tab.card("result")).to_contain_text("Created out.txt.")


def test_a_task_is_permitted_and_applied_in_its_panel(open_tab, server):
    tab = open_tab()
    tab.type("Have the coding agent add tests for utils.py")
    tab.confirm_in_sidebar()
    tab.card("tasks").get_by_role("button", name="Allow once").click()
    expect(tab.card("tasks")).to_contain_text("+import utils")
    assert not list(server.workspace.iterdir())
    tab.button("Apply").click()
    expect(tab.card("tasks")).to_contain_text("applied")
    assert (server.workspace / "test_utils.py").exists()
