"""A turn as four cards: transcript, intent, action and result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from agent.jobs import Job
from agent.results import Stage, TurnResult, Word
from agent.ui.result_card import result_body, status_badge
from agent.ui.text import Html, badge, clipped, duration, show, show_problem, show_progress, tag
from agent.ui.visit import Visit
from executors.plan import IT, THEM, Step

DOUBTFUL_BELOW = 0.5
_MOST_MARKED_WORDS = 2000
_MOST_TRANSCRIPT_CHARACTERS = 200_000
_PLANNERS = {"fast": "fast planner", "llm": "language model", "direct": "your choice"}
_STEP_STATES = {
    "planned": "not run",
    "running": "working",
    "staged": "previewed",
    "done": "done",
    "failed": "failed",
    "cancelled": "not applied",
}


@dataclass
class Cards:
    visit: Visit
    result: TurnResult
    is_current: bool = False
    """The session's latest turn, which can be corrected and whose question can be answered."""
    job: Job | None = None
    """Given while the turn runs."""

    def show(self) -> None:
        with st.container(key="stages"):
            self._card("transcript", "asr_ms", self._transcript)
            self._card("intent", "intent_ms", self._intent)
            self._card("action", "execute_ms", self._action)
        with st.container(key="card-result"):
            with st.container(horizontal=True, vertical_alignment="center"):
                status = badge("Working") if self.job else status_badge(self.visit, self.result)
                show("head", tag("h2", "title", "Result"), status)
                if self.job:
                    st.button("Stop", icon=":material/stop_circle:", on_click=self.visit.stop)
            result_body(self.visit, self.result, is_current=self.is_current, running=bool(self.job))

    def _card(self, stage: Stage, timing: str, body: Callable[[], None]) -> None:
        result = self.result
        failed = stage == ("transcript" if result.status == "no_speech" else result.failed_stage)
        took = (self.job.latency_ms if self.job else result.latency_ms).get(timing)
        with st.container(key=f"card-{stage}"):
            show("head", tag("h2", "title", stage.title()), tag("span", "note", duration(took)))
            body()
            if failed:
                show_problem(result.answer_text, "bad" if result.status == "failed" else "warn")
            elif self.job and stage == self._stage_under_way:
                progress = self.job.progress
                show_progress(*((progress.message, progress.fraction) if progress else ("", None)))

    @property
    def _stage_under_way(self) -> Stage:
        if not self.result.user_text:
            return "transcript"
        return "action" if self.result.steps else "intent"

    def _transcript(self) -> None:
        result = self.result
        if not result.user_text:
            return
        marks_words = 0 < len(result.words) <= _MOST_MARKED_WORDS
        if marks_words and any(map(_is_doubtful, result.words)):
            show("transcript", *map(_marked, [_unspaced(result.words[0]), *result.words[1:]]))
        else:
            show("transcript", clipped(result.user_text, _MOST_TRANSCRIPT_CHARACTERS))
        is_direct = result.planner == "direct"
        summarizes = is_direct and any(step.intent == "summarize_text" for step in result.steps)
        if self.is_current and not self.job and (summarizes or not is_direct):
            self._correction(summarizes)

    def _correction(self, summarizes: bool) -> None:
        key = f"correction-{self.result.turn_id}"
        popover = st.popover("Correct", icon=":material/edit:", type="tertiary", key=f"{key}-open")
        with popover, st.form(f"{key}-form", border=False, width=420):
            st.text_area("What you meant", self.result.user_text, key=key)
            st.form_submit_button(
                "Run again",
                type="primary",
                on_click=lambda: self.visit.say(st.session_state[key], summarize=summarizes),
            )

    def _intent(self) -> None:
        result = self.result
        if result.steps:
            show("steps", *map(_planned, result.steps))
        elif not self.job and result.failed_stage != "intent":
            show("note", "No steps.")
        if result.planner:
            planner = _PLANNERS.get(result.planner, result.planner)
            meter = tag("progress", "confidence", value=f"{result.confidence:.2f}")
            show("note sureness", meter, f"{result.confidence:.0%} sure · {planner}")

    def _action(self) -> None:
        if self.result.steps:
            show("steps", *map(partial(_performed, self.result), self.result.steps))
        elif not self.job:
            show("note", "Nothing ran.")


def _unspaced(word: Word) -> Word:
    return word.model_copy(update={"text": word.text.lstrip()})


def _is_doubtful(word: Word) -> bool:
    return word.probability < DOUBTFUL_BELOW


def _marked(word: Word) -> str:
    if not _is_doubtful(word):
        return word.text
    mark = tag("mark", "", word.text.lstrip(), title=f"{word.probability:.0%} sure of this word")
    return tag("span", "", " " * word.text.startswith(" "), mark)


def _planned(step: Step) -> Html:
    rows = (
        tag(part, "", words)
        for name, value in step.parameters.items()
        if value and name not in ("commit_id", "agreed")
        for part, words in (("dt", name.replace("_", " ")), ("dd", _readable(value)))
    )
    return tag("div", "", badge(_name(step), "accent"), tag("dl", "", *rows))


def _performed(result: TurnResult, step: Step) -> Html:
    # Stopping a turn ends its running step with an error, which is no failure to the user.
    was_stopped = result.status == "cancelled" and step.status == "failed"
    status = "cancelled" if was_stopped else step.status
    what = tag("span", "", _name(step), " ", tag("span", "path", _path(step)))
    return tag("div", f"step {status}", what, tag("span", "note", _STEP_STATES[status]))


def _name(step: Step) -> str:
    return step.intent.replace("_", " ").capitalize()


def _path(step: Step) -> str:
    return _readable(step.parameters.get("path", ""))


def _readable(value: object) -> str:
    words = "yes" if value is True else str(value)
    return clipped({IT: "it", THEM: "them"}.get(words, words), 140)
