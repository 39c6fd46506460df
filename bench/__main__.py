"""Measures Sayso and prints Markdown. SAYSO_* settings choose the models and the threads."""

import argparse
import importlib
import sys
from pathlib import Path

from executors.errors import SaysoError


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parser() -> argparse.ArgumentParser:
    cli = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    names = cli.add_subparsers(dest="name", metavar="NAME", required=True)

    def benchmark(name: str, summary: str, *, samples: bool = True) -> argparse.ArgumentParser:
        own = names.add_parser(name, help=summary, description=summary)
        if samples:
            own.add_argument("--limit", type=count, metavar="N", help="a seeded sample of N inputs")
            own.add_argument("--seed", type=int, default=0, help="default 0")
        return own

    speech = benchmark("speech", "file bytes to text, against faster-whisper and transformers")
    speech.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="holds manifest.jsonl with file, duration_s and text; default: synthesised commands",
    )
    speech.add_argument(
        "--nonspeech", type=Path, metavar="FOLDER", help="instead, count the clips that yield text"
    )
    speech.add_argument(
        "--minutes", type=count, metavar="N", help="join the transcribed clips into one recording"
    )
    command = benchmark("command", "a recording to its proposed change, against Whisper + Ollama")
    for own in speech, command:
        systems = ["sayso", "faster-whisper", "transformers"]
        own.add_argument("--systems", nargs="+", choices=systems, default=systems)
        own.add_argument(
            "--beams", type=count, default=5, help="for the peers; 5 is the default of both"
        )

    planning = benchmark("planning", "the planner's speed, or what it makes of any utterances")
    planning.add_argument(
        "--utterances", type=Path, metavar="FILE", help="JSON Lines with text and label"
    )
    planning.add_argument(
        "--skip-labels", nargs="+", default=[], metavar="PREFIX", help="leave these labels out"
    )
    planning.add_argument("--proposals", action="store_true", help="list the proposed changes")

    conversation = benchmark("conversation", "hands-free, through the socket at real-time pace")
    conversation.add_argument(
        "parts", nargs="+", choices=["answers", "pauses", "barge-in", "echo", "documents"]
    )
    conversation.add_argument("--alone", action="store_true", help="answers without the peer")
    conversation.add_argument(
        "--clips",
        type=Path,
        metavar="FOLDER",
        help="for barge-in: holds manifest.jsonl with file, onset_s and label",
    )

    knowledge = benchmark("knowledge", "retrieval, answers and refusals on a question set")
    knowledge.add_argument("documents", type=Path, help="JSON Lines: doc_id, title, content, in_kb")
    knowledge.add_argument(
        "questions", type=Path, help="question, doc_id, answers, answerable, in_kb"
    )
    knowledge.add_argument(
        "--passages", type=count, metavar="N", help="pad the index to N, for speed"
    )

    writing = benchmark("writing", "summaries, fresh code and small edits, against Ollama")
    writing.add_argument("part", choices=["summaries", "code", "edits"])
    writing.add_argument(
        "file", nargs="?", type=Path, help="JSON Lines: text and summaries, or HumanEval's problems"
    )

    for own in speech, command, writing:
        own.add_argument("--json", type=Path, metavar="FILE", help="write each input's results")

    interfaces = benchmark(
        "interfaces", "each feature through the page, API and command line", samples=False
    )
    scale = benchmark("scale", "simple commands amid many files, turns or bytes", samples=False)
    for own in interfaces, scale:
        own.add_argument("--runs", type=count, default=5, metavar="N", help="default 5")
    soak = benchmark("soak", "memory over a long hands-free conversation", samples=False)
    soak.add_argument("--minutes", type=count, default=30, metavar="N", help="default 30")
    return cli


def main() -> None:
    options = parser().parse_args()
    try:
        importlib.import_module(f"bench.{options.name}").run(options)
    except ModuleNotFoundError as error:
        sys.exit(f"bench: {error.name} is missing. Install the extra: pip install -e '.[bench]'")
    except (SaysoError, OSError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
