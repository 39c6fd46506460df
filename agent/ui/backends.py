"""The sidebar's choice of backends, and what a card says about those that took part."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import streamlit as st

from agent.backends.choices import Choice, choices
from agent.engines import ROLE_NAMES
from agent.realtime.dialects import DIALECTS
from agent.results import Role, TurnResult
from agent.runtime import Runtime
from agent.settings import ModelBackend, SpeechBackend, VoiceBackend
from executors.errors import SaysoError

_BACKENDS: dict[Role, tuple[str, ...]] = {
    "stt": get_args(SpeechBackend),
    "llm": get_args(ModelBackend),
    "tts": get_args(VoiceBackend),
}
_SENT: dict[Role, str] = {
    "stt": "Recordings",
    "llm": "Requests and the files that they name",
    "tts": "Spoken replies, and files that are read aloud,",
}
_WHISPER_SIZES = ["tiny", "base", "small", "medium", "large-v3-turbo"]
_SUGGESTED = {
    "whisper_model": _WHISPER_SIZES,
    "transformers_model": [f"openai/whisper-{size}" for size in _WHISPER_SIZES],
    "voices": [
        f"{voice},zh_CN-huayan-medium"
        for voice in ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
    ],
    "local_model": [f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")],
}
_LISTING_KEPT_SECONDS = 600


def backend_choice(runtime: Runtime) -> None:
    """Draws into the current container. A choice holds for every tab, until Sayso stops."""
    for role, name in ROLE_NAMES.items():
        _role_choice(runtime, role, name)
    realtime = runtime.settings.realtime
    bound = _bound(runtime, "realtime", realtime, lambda new: {"realtime": new})
    st.selectbox("Realtime voice for conversations", ["off", *DIALECTS], **bound)
    if realtime != "off":
        st.caption(f":material/cloud_upload: Hands-free and device audio goes to {realtime}.")
    if problem := st.session_state.pop("backend_problem", ""):
        st.text(problem)


def backend_notes(result: TurnResult) -> None:
    """Who answered, why another was passed over, and whether data left the machine."""
    for use in result.backends:
        outcome = f"was passed over. {use.passed_over}" if use.passed_over else "answered."
        model = f" ({use.model})" * bool(use.model)
        # A reason may quote a service, so it is never shown as Markdown.
        st.text(f"{ROLE_NAMES[use.role].capitalize()}: {use.name}{model} {outcome}")
    sent = dict.fromkeys(
        f"{'audio' if use.role == 'stt' else 'text'} went to {use.name}"
        for use in result.backends
        if use.left_machine
    )
    if sent:
        st.caption(f":material/cloud_upload: Data left this machine: {', '.join(sent)}.")
    elif result.backends:
        st.caption(":material/lock: Nothing left this machine.")


def forget_listings() -> None:
    _listing.clear()


def _role_choice(runtime: Runtime, role: Role, name: str) -> None:
    first, *others = selected = choices(role, runtime.settings)
    fallbacks = [choice.name for choice in others]
    bound = partial(_bound, runtime)
    st.selectbox(
        name.capitalize(),
        _BACKENDS[role],
        **bound(
            f"{role}_backend",
            first.name,
            lambda new: {role: [new, *(other for other in fallbacks if other != new)]},
        ),
    )
    _model_choice(runtime, first)
    st.multiselect(
        f"If {first.name} fails, try",
        [backend for backend in _BACKENDS[role] if backend != first.name],
        placeholder="Nothing else",
        **bound(f"{role}_fallbacks", fallbacks, lambda new: {role: [first.name, *new]}),
    )
    for choice in others:
        _model_choice(runtime, choice)
    if away := [choice.name for choice in selected if choice.leaves_machine]:
        st.caption(f":material/cloud_upload: {_SENT[role]} may go to {', '.join(away)}.")


def _model_choice(runtime: Runtime, choice: Choice) -> None:
    if not choice.model_field:
        return
    models, problem = _SUGGESTED.get(choice.model_field, []), ""
    if choice.service:
        # The text of a choice hides its key, so the hash is what tells two keys apart.
        models, problem = _listing(hash(choice), choice)
    field = choice.model_field
    st.selectbox(
        f"Model for {choice.name}",
        list(dict.fromkeys(filter(None, [*models, choice.model]))),
        index=None,
        placeholder="The newest one",
        accept_new_options=True,
        **_bound(runtime, field, choice.model or None, lambda new: {field: new} if new else {}),
    )
    if problem:
        st.text(problem)
        st.button("Ask again", key=f"{field}_again", on_click=forget_listings)


@st.cache_resource(ttl=_LISTING_KEPT_SECONDS, show_spinner="Asking for the list of models")
def _listing(identity: int, _choice: Choice) -> tuple[list[str], str]:
    """A failure is kept too, or each rerun would wait for a server that is down."""
    try:
        return _choice.offered(), ""
    except SaysoError as error:
        return [], str(error)


def _bound(
    runtime: Runtime, key: str, value: object, changes: Callable[[Any], dict[str, Any]]
) -> dict[str, Any]:
    """Widget arguments that show the runtime's value, which another tab may have changed."""

    def apply() -> None:
        try:
            runtime.reconfigure(**changes(st.session_state[key]))
        except SaysoError as error:
            st.session_state["backend_problem"] = str(error)

    st.session_state[key] = value
    return {"key": key, "on_change": apply}
