"""The settings page: keys, the backends to start with, and the status panel."""

import streamlit as st

from agent.backends.choices import choices
from agent.checkup import check_up
from agent.engines import ROLE_NAMES
from agent.env_file import read_variables, save_variables
from agent.runtime import Runtime
from agent.settings import given_variables, variable
from agent.ui.backends import forget_listings
from executors.errors import SaysoError

_PROVIDERS = {
    "anthropic": "Anthropic",
    "openai": "OpenAI",
    "groq": "Groq",
    "dashscope": "DashScope",
}
_BADGES = {
    "ok": ":green-badge[:material/check: OK]",
    "warning": ":orange-badge[:material/warning: Note]",
    "failed": ":red-badge[:material/error: Failed]",
}


def settings_page(runtime: Runtime) -> None:
    if notice := st.session_state.pop("settings_notice", ""):
        with st.container(border=True):
            st.text(notice)
    st.subheader("Keys")
    st.caption(
        "A key is used only once you select its backend. It is saved in a file that only your "
        "account can read, and is never shown again."
    )
    for provider, title in _PROVIDERS.items():
        _key_form(runtime, f"{provider}_api_key", title)
    st.subheader("Backends")
    st.caption("The sidebar's choices last until Sayso stops, unless you keep them.")
    st.button("Keep the current choices", on_click=_keep_choices, args=[runtime])
    st.subheader("Status")
    _status_panel(runtime)


def _key_form(runtime: Runtime, field: str, title: str) -> None:
    is_set = getattr(runtime.settings, field) is not None
    is_saved = variable(field) in read_variables(runtime.settings.home / ".env")
    with (
        st.form(f"{field}_form", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input(
            f"{title} key",
            type="password",
            key=field,
            placeholder="A key is set. Enter another to replace it." if is_set else "Not set",
            autocomplete="off",
        )
        st.form_submit_button(
            "Save", key=f"save_{field}", on_click=_save_key, args=[runtime, field]
        )
        st.form_submit_button(
            "Remove",
            key=f"remove_{field}",
            disabled=not is_saved,
            on_click=_remove_key,
            args=[runtime, field],
        )


def _save_key(runtime: Runtime, field: str) -> None:
    key, st.session_state[field] = st.session_state[field].strip(), ""
    if key:
        _save(runtime, {field: key}, "The key is saved.")


def _remove_key(runtime: Runtime, field: str) -> None:
    st.session_state[field] = ""
    _save(runtime, {field: ""}, "The key is removed.")


def _keep_choices(runtime: Runtime) -> None:
    values: dict[str, str] = {}
    for role in ROLE_NAMES:
        selected = choices(role, runtime.settings)
        values[role] = ",".join(choice.name for choice in selected)
        values |= {choice.model_field: choice.model for choice in selected if choice.model}
    _save(runtime, values, "Sayso will start with these backends and models.")


def _save(runtime: Runtime, values: dict[str, str], notice: str) -> None:
    home = runtime.settings.home
    changes = {field: value or None for field, value in values.items()}
    try:
        runtime.settings.changed(**changes)  # a bad value in the file would stop the next start
        save_variables(home / ".env", {variable(field): it for field, it in values.items()})
        runtime.reconfigure(**changes)
    except SaysoError as error:
        notice = str(error)
    else:
        given, folders = given_variables({"SAYSO_HOME": str(home)})
        for field, value in values.items():
            if given.get(name := variable(field), value) != value:
                source = folders[name] / ".env" if name in folders else "the environment"
                notice += f" {name} is also set in {source}, which wins at the next start."
    st.session_state["settings_notice"] = notice


def _status_panel(runtime: Runtime) -> None:
    """Checks reach the selected services, so they run when asked for or after a change only."""
    if st.button("Check again", icon=":material/refresh:"):
        st.session_state.pop("checked", None)
        forget_listings()
    settings = runtime.settings
    if st.session_state.get("checked", (None,))[0] != settings:
        with st.spinner("Checking"):
            st.session_state["checked"] = settings, check_up(settings)
    for check in st.session_state["checked"][1]:
        with st.container(horizontal=True, wrap=False):
            st.markdown(_BADGES[check.state], width=90)
            st.text(f"{check.name.capitalize()}: {check.detail}", width="stretch")
