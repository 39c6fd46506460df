"""The passages that an answer rests on."""

from collections.abc import Sequence

from agent.ui.text import Html, show, tag
from executors.reach import Source


def show_sources(sources: Sequence[Source]) -> None:
    if sources:
        show("sources", *map(_source, sources))


def _source(source: Source) -> Html:
    heading = tag(
        "summary",
        "heading",
        tag("span", "said", source.title),
        tag("span", "path", source.doc_id),
        tag(
            "span", "note", f"{'Source' if source.quote else 'Related'} · score {source.score:.2f}"
        ),
    )
    if not source.quote:
        return tag("details", "change", heading, tag("blockquote", "", source.content))
    before, quote, after = source.content.partition(source.quote)
    passage = tag("blockquote", "", before, tag("mark", "", quote), after)
    return tag("details", "change", heading, passage, open="")
