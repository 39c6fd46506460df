import posixpath
import re

import prompts
from executors.action import Action, Context, ExistingFile, Outcome
from executors.errors import CutOff, Phrase, Refused
from executors.key_sentences import is_chinese, key_sentences, sentences, terms
from executors.text_files import plain_newlines
from executors.text_model import Prompt, most_tokens

# A small model on a CPU reads slowly. With less than this, it misses the point of a page.
SMALL_MODEL_READS_TOKENS = 650
CAPABLE_MODEL_READS_TOKENS = 30_000
LONGEST_SUMMARY_CHARACTERS = 600


class SummarizeText(Action):
    """Summarize the file at `path`, dictated `text`, or the output `from_previous` step or turn."""

    effect = "read"
    path: ExistingFile = ""
    text: str = ""
    from_previous: bool = False

    def run(self, context: Context) -> Outcome:
        paths, name = [], "summary.txt"
        if self.text:
            text = self.text
        elif self.from_previous and context.memory.output:
            text = context.memory.output
        else:
            self.path = context.target(self.path)
            text, paths = context.read(self.path).text, [self.path]
            name = f"{posixpath.splitext(posixpath.basename(self.path))[0]}_{name}"
        if not text.strip():
            raise Refused(f"{self.path} is empty.", f"{self.path} 是空的。")
        summary = summarize(context, plain_newlines(text).strip())
        return Outcome(Phrase(summary, summary), summary, "prose", name, paths)


def summarize(context: Context, text: str) -> str:
    model = context.model
    length = min(LONGEST_SUMMARY_CHARACTERS, max(120, len(text) // 3))
    if is_chinese(text) and not model.capable:
        return _extract(text, 3 * min(200, len(text) // 2))
    reads = CAPABLE_MODEL_READS_TOKENS if model.capable else SMALL_MODEL_READS_TOKENS
    reads = min(reads, model.context_tokens - 800)
    condensed = len(text) > 5 * reads or most_tokens(text) > reads
    source = "\n".join(key_sentences(text, reads)) if condensed else text

    def watch(summary: str) -> bool:
        context.show(summary)
        return len(summary) > length and bool(re.search(r"(?:\D[.!?]|[。！？\n])$", summary))

    size = "one sentence" if len(text) < 500 else "two or three sentences"
    tongue = " Answer in Chinese." * (context.language == "zh" and model.capable)
    request = f"{source}\n\nSummarize the text above in {size}.{tongue}"
    try:
        prompt = Prompt.single(prompts.load("summary.txt"), request, 600)
        summary = model.write(prompt, watch).strip()
    except CutOff:
        summary = ""
    if not summary or len(summary) >= max(200, 0.75 * len(text)):
        return _extract(text, length // 3)
    # Writers put the main point first, and a small model that saw only excerpts can lose it.
    opening = sentences(source)[0]
    is_greeting = len(terms(opening)) < 4 and not re.search(r"\d", opening)
    if condensed and not (model.capable or is_greeting or _conveys(summary, opening)):
        return f"{opening}\n{summary}"
    return summary


def _conveys(summary: str, sentence: str) -> bool:
    """Whether it holds all of the sentence's numbers and most of its words."""
    wanted = terms(sentence)
    has_numbers = all(number in summary for number in re.findall(r"\d+", sentence))
    return has_numbers and 3 * len(wanted & terms(summary)) >= 2 * len(wanted)


def _extract(text: str, tokens: int) -> str:
    return "\n".join(key_sentences(text, tokens))
