"""Whisper on CTranslate2, with a window cut to the clip instead of padded to 30 s."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from tokenizers import Tokenizer

from agent.audio.decoding import SAMPLE_RATE, Samples, to_floats
from agent.intent.answers import verdict
from agent.jobs import Job
from agent.models.store import WEIGHT_FILES, ModelStore
from agent.results import Transcript, Word
from agent.settings import Settings
from executors.errors import SaysoError

FULL_WINDOW_SECONDS = 30
# Whisper repeats itself when too little silence follows the speech.
SHORTEST_WINDOW_SECONDS = 8
TRAILING_SECONDS = 3
LEAST_MEAN_LOG_PROBABILITY = -0.6
CAREFUL_BELOW = -0.35
CAREFUL_BEAMS = 5
MOST_HINT_TOKENS = 48

_REPETITION = re.compile(r"(.{8,}?)\W*\1|(.{2,7}?)(?:\W*\2){3}")


@dataclass(frozen=True)
class _Attempt:
    transcript: Transcript
    seconds: float
    mean_log_probability: float
    no_speech_probability: float
    hit_token_cap: bool

    @property
    def suspect(self) -> bool:
        return (
            self.hit_token_cap
            or self.mean_log_probability < LEAST_MEAN_LOG_PROBABILITY
            or bool(_REPETITION.search(self.transcript.text.casefold()))
        )

    @property
    def sparse(self) -> bool:
        """Slow speech still fills about ten bytes a second; the first second is VAD's margins."""
        return len(self.transcript.text.encode()) < 7 * (self.seconds - 1)

    def is_led_by(self, hints: Sequence[str]) -> bool:
        """Whether it is hints and nothing more, or runs plain words into one more name."""
        text, listed = self.transcript.text.lower(), " ".join(hints).lower()
        opening = re.match(r"[\w-]+\.\w+", text, re.ASCII)
        is_only_hints = set(re.findall(r"\w+", text)) <= set(re.findall(r"\w+", listed))
        runs_on = re.search(r"\.(?:txt|md|py|csv)[a-z]{3}", text)
        return bool(is_only_hints or runs_on or (opening and opening[0] not in listed.split()))

    def is_a_noise(self, again: "_Attempt") -> bool:
        """Brief, unlike any word, and heard as something else the second time: a bark, a sneeze."""
        first, second = (re.findall(r"\w+", it.transcript.text.lower()) for it in (self, again))
        is_unsteady = first != second and not verdict(again.transcript.text)
        return self.seconds < 2 and self.mean_log_probability < -1 and is_unsteady

    @property
    def invented(self) -> bool:
        """Whisper's own signs that it wrote down noise: no speech likely, or an endless loop."""
        text = self.transcript.text.encode()
        looped = self.hit_token_cap and len(text) > 2.4 * len(zlib.compress(text))
        return looped or (self.no_speech_probability > 0.6 and self.mean_log_probability < -1)


class LocalWhisper:
    max_seconds = FULL_WINDOW_SECONDS - TRAILING_SECONDS

    def __init__(self, folder: Path, device: str, threads: int, *, hurried: bool) -> None:
        """A `hurried` one never tries again."""
        self._hurried = hurried
        self._model = ctranslate2.models.Whisper(
            str(folder), device, compute_type="int8", intra_threads=threads
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        self._decode(self._encode(np.zeros(0, np.int16), 1), 0, "en", [])

    def recognise(
        self, speech: Samples, languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        seconds = len(speech) / SAMPLE_RATE
        window = max(SHORTEST_WINDOW_SECONDS, seconds + TRAILING_SECONDS)
        encoded = self._encode(speech, min(window, FULL_WINDOW_SECONDS))
        job.stop_if_cancelled()
        language = self._choose_language(encoded, languages)
        attempt = self._decode(encoded, seconds, language, hints)
        if self._hurried:
            return Transcript() if attempt.invented else attempt.transcript
        # Whisper may take hinted words as already written and skip them, or hear them in noise.
        if hints and (attempt.suspect or attempt.sparse or attempt.is_led_by(hints)):
            job.stop_if_cancelled()
            attempt, hints = self._decode(encoded, seconds, language, []), []
        if attempt.suspect or attempt.mean_log_probability < CAREFUL_BELOW:
            job.stop_if_cancelled()
            if window < FULL_WINDOW_SECONDS - TRAILING_SECONDS:
                encoded = self._encode(speech, FULL_WINDOW_SECONDS)
                job.stop_if_cancelled()
                language = self._choose_language(encoded, languages)
            careful = self._decode(encoded, seconds, language, hints, after=attempt)
            if attempt.is_a_noise(careful):
                return Transcript()
            is_led_astray = hints and (careful.sparse or careful.is_led_by(hints))
            attempt = attempt if is_led_astray else careful
        return Transcript() if attempt.invented else attempt.transcript

    def _encode(self, speech: Samples, window: float) -> ctranslate2.StorageView:
        padded = np.pad(to_floats(speech), (0, int(window * SAMPLE_RATE) - len(speech)))
        features = np.ascontiguousarray(self._features(padded, padding=0)[None])
        return self._model.encode(ctranslate2.StorageView.from_array(features))

    def _decode(
        self,
        encoded: ctranslate2.StorageView,
        seconds: float,
        language: str,
        hints: Sequence[str],
        after: _Attempt | None = None,
    ) -> _Attempt:
        """Greedy, or with a beam search `after` an attempt that was in doubt."""
        prompt = self._prompt(language, hints)
        cap = min(220, 10 + int((7 if language == "en" else 12) * seconds))
        # CTranslate2 writes at most half of max_length.
        (result,) = self._model.generate(
            encoded,
            [prompt],
            beam_size=CAREFUL_BEAMS if after else 1,
            max_length=max(2 * cap, len(prompt) + cap),
            return_scores=True,
            return_logits_vocab=not after,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        if after:
            # A beam search gives no probabilities. A word that it changed is as doubtful as the
            # weakest of the first attempt.
            known = {word.text: word.probability for word in after.transcript.words}
            weakest = min(known.values(), default=0)
            words = self._words(tokens, [weakest] * len(tokens))
            words = [Word(text=it.text, probability=known.get(it.text, weakest)) for it in words]
        else:
            words = self._words(tokens, [_top_probability(step) for step in result.logits[0]])
        text = "".join(word.text for word in words).strip()
        return _Attempt(
            Transcript(text=text, language=language, words=words),
            seconds,
            result.scores[0],
            result.no_speech_prob,
            hit_token_cap=len(tokens) >= cap,
        )

    def _choose_language(self, encoded: ctranslate2.StorageView, languages: Sequence[str]) -> str:
        if not self._model.is_multilingual:
            return "en"
        if unknown := [
            code for code in languages if not self._tokenizer.token_to_id(f"<|{code}|>")
        ]:
            raise SaysoError(f"SAYSO_LANGUAGES: Whisper does not know the code {unknown[0]}.")
        if len(languages) == 1:
            return languages[0]
        ranked = (token.strip("<|>") for token, _ in self._model.detect_language(encoded)[0])
        return str(next(code for code in ranked if code in languages))

    def _prompt(self, language: str, hints: Sequence[str]) -> list[int]:
        task = [language, "transcribe"] if self._model.is_multilingual else []
        marks = ["startofprev", "startoftranscript", *task, "notimestamps"]
        previous, *start = (self._tokenizer.token_to_id(f"<|{mark}|>") or 0 for mark in marks)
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


def fetch(settings: Settings, store: ModelStore) -> Path:
    def convert(source: Path, target: Path) -> None:
        from agent.models.ct2 import convert_whisper

        convert_whisper(source, target)

    name = settings.whisper_model
    if "/" not in name and "\\" not in name:
        name = f"openai/whisper-{name}"
    return store.prepare(name, "int8", convert, (*WEIGHT_FILES, "model.bin", "vocabulary.*"))


def build(settings: Settings, store: ModelStore, *, hurried: bool = False) -> LocalWhisper:
    folder = fetch(settings, store)
    if settings.device == "auto" and ctranslate2.get_cuda_device_count():
        try:
            return LocalWhisper(folder, "cuda", settings.threads, hurried=hurried)
        except RuntimeError as error:
            store.report(f"The GPU cannot be used ({error}); using the CPU", None)
    return LocalWhisper(folder, "cpu", settings.threads, hurried=hurried)
