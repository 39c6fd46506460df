"""Whisper on CTranslate2: windows of any length, decoded alone or several at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.typing import NDArray
from tokenizers import Tokenizer

from agent.audio.decoding import SAMPLE_RATE, Samples, to_floats
from agent.results import Transcript, Word
from agent.stt.attempt import Attempt
from executors.errors import SaysoError

CAREFUL_BEAMS = 5
MOST_HINT_TOKENS = 48
MOST_TOKENS = 220
_SECONDS_PER_TIMESTAMP = 0.02


@dataclass(frozen=True)
class Encoded:
    states: NDArray[np.floating]
    seconds: float
    language: str


class Whisper:
    def __init__(self, folder: Path, device: str, threads: int) -> None:
        self._model = ctranslate2.models.Whisper(
            str(folder), device, compute_type="int8", intra_threads=threads
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        self._first_timestamp = self._mark("notimestamps") + 1

    def encode(self, speech: Samples, window_seconds: float, languages: Sequence[str]) -> Encoded:
        padded = np.pad(to_floats(speech), (0, int(window_seconds * SAMPLE_RATE) - len(speech)))
        features = np.ascontiguousarray(self._features(padded, padding=0)[None])
        states = self._model.encode(ctranslate2.StorageView.from_array(features), to_cpu=True)
        language = self._choose_language(states, languages)
        return Encoded(np.array(states), len(speech) / SAMPLE_RATE, language)

    def decode(
        self,
        windows: Sequence[Encoded],
        hints: Sequence[str] = (),
        *,
        timed: bool = False,
        after: Attempt | None = None,
    ) -> list[Attempt]:
        """Greedy, or with a beam search `after` an attempt that was in doubt."""
        prompts = [self._prompt(window.language, hints, timed) for window in windows]
        cap = max(_most_tokens(window, timed) for window in windows)
        states = np.concatenate([window.states for window in windows])
        # CTranslate2 writes at most half of max_length.
        results = self._model.generate(
            ctranslate2.StorageView.from_array(states),
            prompts,
            beam_size=CAREFUL_BEAMS if after else 1,
            max_length=max(2 * cap, len(prompts[0]) + cap),
            return_scores=True,
            return_logits_vocab=not after,
            return_no_speech_prob=True,
        )
        pairs = zip(results, windows, strict=True)
        return [self._attempt(result, window, cap, after) for result, window in pairs]

    def _attempt(self, result: Any, window: Encoded, cap: int, after: Attempt | None) -> Attempt:
        tokens = result.sequences_ids[0]
        # Past the end of a short window, Whisper may start over.
        past_the_end = self._first_timestamp + window.seconds / _SECONDS_PER_TIMESTAMP
        tokens = next(
            (tokens[: at + 1] for at, it in enumerate(tokens) if it >= past_the_end), tokens
        )
        spoken = [at for at, token in enumerate(tokens) if token < self._first_timestamp]
        written = [tokens[at] for at in spoken]
        if after:
            # A beam search gives no probabilities. A word that it changed is as doubtful as the
            # weakest of the first attempt.
            known = {word.text: word.probability for word in after.transcript.words}
            weakest = min(known.values(), default=0)
            words = self._words(written, [weakest] * len(written))
            words = [Word(text=it.text, probability=known.get(it.text, weakest)) for it in words]
        else:
            steps = result.logits[0]
            words = self._words(written, [_top_probability(steps[at]) for at in spoken])
        text = "".join(word.text for word in words).strip()
        stamp = tokens[-1] - self._first_timestamp if tokens else -1
        return Attempt(
            Transcript(text=text, language=window.language, words=words),
            window.seconds,
            result.scores[0],
            result.no_speech_prob,
            hit_token_cap=len(tokens) >= cap,
            heard_seconds=stamp * _SECONDS_PER_TIMESTAMP if stamp >= 0 else window.seconds,
        )

    def _mark(self, name: str) -> int:
        return int(self._tokenizer.token_to_id(f"<|{name}|>") or 0)

    def _choose_language(self, encoded: ctranslate2.StorageView, languages: Sequence[str]) -> str:
        if not self._model.is_multilingual:
            return "en"
        if unknown := [code for code in languages if not self._mark(code)]:
            raise SaysoError(f"SAYSO_LANGUAGES: Whisper does not know the code {unknown[0]}.")
        if len(languages) == 1:
            return languages[0]
        ranked = (token.strip("<|>") for token, _ in self._model.detect_language(encoded)[0])
        return str(next(code for code in ranked if code in languages))

    def _prompt(self, language: str, hints: Sequence[str], timed: bool) -> list[int]:
        task = [language, "transcribe"] if self._model.is_multilingual else []
        marks = ["startofprev", "startoftranscript", *task, *["notimestamps"] * (not timed)]
        previous, *start = map(self._mark, marks)
        if not hints:
            return start
        # A closed sentence, or Whisper would go on with the list instead of starting afresh.
        listed = self._tokenizer.encode(f" Files: {', '.join(hints)}", add_special_tokens=False)
        full_stop = self._tokenizer.token_to_id(".") or 0
        return [previous, *listed.ids[:MOST_HINT_TOKENS], full_stop, *start]

    def _words(self, tokens: list[int], probabilities: list[float]) -> list[Word]:
        words: list[Word] = []
        start = 0
        for end in range(1, len(tokens) + 1):
            text = self._tokenizer.decode(tokens[start:end])
            if text.endswith("\ufffd"):  # a character whose other bytes are still to come
                continue
            probability = round(min(probabilities[start:end]), 3) if re.search(r"\w", text) else 1
            if words and not text.startswith(" ") and text.isascii():
                last = words.pop()
                text, probability = last.text + text, min(probability, last.probability)
            words.append(Word(text=text, probability=probability))
            start = end
        return words


def _top_probability(logits: ctranslate2.StorageView) -> float:
    """Greedy decoding took the top token, so its probability is the largest."""
    if logits.device != "cpu":
        logits = logits.to_device(ctranslate2.Device.cpu)
    scores = np.asarray(logits, np.float32)
    return float(1 / np.exp(scores - scores.max()).sum())


def _most_tokens(window: Encoded, timed: bool) -> int:
    per_second = (7 if window.language == "en" else 12) + timed
    return min(MOST_TOKENS, 10 + int(per_second * window.seconds))
