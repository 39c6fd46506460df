"""A transcription as a job, so that its progress can be followed like a turn's."""

import logging
import threading
from typing import IO

from agent.jobs import Job
from agent.results import Finished, TurnResult
from agent.runtime import Runtime
from executors.errors import SaysoError

logger = logging.getLogger(__name__)


def transcribe_in_background(runtime: Runtime, audio: IO[bytes], job: Job) -> None:
    """The job ends with a result whose `user_text` is the transcript."""

    def work() -> None:
        result = TurnResult(turn_id="", session_id="", state="IDLE")
        try:
            heard = runtime.transcribe(audio, job)
            result.status = "done" if heard.text else "no_speech"
            result.user_text, result.language = heard.text, heard.language
            result.words, result.latency_ms = heard.words, job.latency_ms
        except Exception as error:
            if not isinstance(error, SaysoError):
                logger.exception("A transcription failed")
            result.status, result.answer_text = "failed", str(error)
        job.emit(Finished(result=result))

    threading.Thread(target=work, name="transcribe").start()
