"""A process together with all that it has started."""

import psutil


def family_of(pid: int) -> list[psutil.Process]:
    """The process itself comes last. Empty if it is gone."""
    try:
        process = psutil.Process(pid)
        return [*process.children(recursive=True), process]
    except psutil.Error:
        return []
