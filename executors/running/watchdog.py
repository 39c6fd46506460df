"""Runs a sandboxed command to its end, or to the first limit that it passes."""

import codecs
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from executors.errors import Phrase
from executors.running.processes import family_of
from executors.running.sandbox import Box, boxed

MOST_SECONDS = 60
MOST_MEMORY_BYTES = 2_000_000_000
MOST_PROCESSES = 64
MOST_OUTPUT_CHARACTERS = 200_000
MOST_WRITTEN_BYTES = 1_000_000_000
_POLL_SECONDS = 0.05
_DISK_POLL_SECONDS = 0.5
_THREADS_PER_PROCESS = 8


class Ended(NamedTuple):
    output: str
    exit_code: int
    passed_limit: Phrase | None


def run_boxed(command: Sequence[str], box: Box, show: Callable[[str], None]) -> Ended:
    """`show` may raise to stop it. No process of it is left either way."""
    line, environment = boxed([*_with_kernel_limits(), *command], box)
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    limits, output, passed = _Limits(box.files.parent), "", None
    with subprocess.Popen(
        line,
        cwd=box.files,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        assert process.stdout
        try:
            while not (passed := limits.passed(process.pid, output)):
                is_over = process.poll() is not None
                is_ready = select.select([process.stdout], [], [], _POLL_SECONDS * (not is_over))[0]
                data = os.read(process.stdout.fileno(), 1 << 16) if is_ready else b""
                if is_over and not data:
                    break
                output += decoder.decode(data)
                show(output[:MOST_OUTPUT_CHARACTERS])
                time.sleep(_POLL_SECONDS / 5)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    return Ended(output[:MOST_OUTPUT_CHARACTERS], process.returncode, passed)


def _with_kernel_limits() -> list[str]:
    """They hold between two looks of the watchdog, which is what names the limit."""
    # macOS counts all of the user's processes, and Linux only those in the sandbox.
    tasks = MOST_PROCESSES * _THREADS_PER_PROCESS + len(psutil.pids()) * (sys.platform == "darwin")
    limits = {
        "c": 0,
        "d": 2 * MOST_MEMORY_BYTES // 1024,
        "f": 2 * MOST_WRITTEN_BYTES // 1024,
        "u": tasks,
    }
    lowering = "".join(f"ulimit -{name} {value} 2>/dev/null; " for name, value in limits.items())
    return ["/bin/bash", "-c", f'{lowering}exec nice "$@"', "sandbox"]


class _Limits:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._size_at_start = _size_of(folder)
        self._started = self._disk_seen = time.monotonic()

    def passed(self, pid: int, output: str) -> Phrase | None:
        now, megabytes = time.monotonic(), MOST_MEMORY_BYTES // 10**6
        if now - self._started > MOST_SECONDS:
            return Phrase(f"it ran for over {MOST_SECONDS} s", f"运行超过了 {MOST_SECONDS} 秒")
        if len(output) > (most := MOST_OUTPUT_CHARACTERS):
            return Phrase(f"it printed over {most:,} characters", f"输出超过了 {most:,} 个字符")
        processes, memory = _usage(pid)
        if processes > MOST_PROCESSES:
            return Phrase(
                f"it started over {MOST_PROCESSES} processes", f"进程超过了 {MOST_PROCESSES} 个"
            )
        if memory > MOST_MEMORY_BYTES:
            return Phrase(
                f"it took over {megabytes:,} MB of memory", f"内存超过了 {megabytes:,} MB"
            )
        if now - self._disk_seen > _DISK_POLL_SECONDS:
            if _size_of(self._folder) - self._size_at_start > MOST_WRITTEN_BYTES:
                megabytes = MOST_WRITTEN_BYTES // 10**6
                return Phrase(f"it wrote over {megabytes:,} MB", f"写入超过了 {megabytes:,} MB")
            self._disk_seen = time.monotonic()
        return None


def _usage(pid: int) -> tuple[int, int]:
    family, memory = family_of(pid), 0
    for process in family:
        with suppress(psutil.Error):
            memory += process.memory_info().rss
    return len(family), memory


def _size_of(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += max(os.lstat(os.path.join(parent, name)).st_size, 4096)
    return size
