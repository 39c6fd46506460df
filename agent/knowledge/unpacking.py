"""Reads PDF and Word files in a process of their own, since a small one can unpack to gigabytes."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from executors.errors import SaysoError

MOST_MEMORY_BYTES = 1_000_000_000
MOST_CPU_SECONDS = 120
_POLL_SECONDS = 0.05


def unpacked(file: Path) -> list[str]:
    """The text of each page of a PDF, or a Word file as one page of HTML."""
    command = [sys.executable, "-P", "-m", __name__, str(file)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe) as child:
        try:
            output, errors = _watched(child)
        finally:
            child.kill()
    if child.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise SaysoError(f"It cannot be read: {cause or 'its reader crashed'}")
    return list(json.loads(output))


def _watched(child: subprocess.Popen[bytes]) -> tuple[bytes, bytes]:
    while True:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=_POLL_SECONDS)
        with suppress(psutil.Error):
            # On Windows, an environment's python.exe only starts the real one.
            reader = (own := psutil.Process(child.pid)).children()[-1:] or [own]
            if reader[0].memory_info().rss > MOST_MEMORY_BYTES:
                limit = f"{MOST_MEMORY_BYTES / 10**9:g} GB of memory"
            elif sum(reader[0].cpu_times()[:2]) > MOST_CPU_SECONDS:
                limit = f"{MOST_CPU_SECONDS} s"
            else:
                continue
            raise SaysoError(f"Reading it takes more than {limit}. Split it.")


def _pages(file: Path) -> list[str]:
    if file.suffix.lower() == ".docx":
        import mammoth

        with file.open("rb") as opened:
            return [mammoth.convert_to_html(opened, convert_image=lambda _image: []).value]
    import pypdfium2

    pages = []
    with pypdfium2.PdfDocument(file) as document:
        for page in document:
            pages.append(page.get_textpage().get_text_bounded())
            page.close()
    return pages


if __name__ == "__main__":
    try:
        print(json.dumps(_pages(Path(sys.argv[1]))))
    except Exception as error:  # parsers of damaged files raise whatever they like
        sys.exit(getattr(error, "strerror", "") or str(error) or type(error).__name__)
