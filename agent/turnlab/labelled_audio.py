"""The recordings that the points refer to."""

from functools import lru_cache

from agent.turnlab.points import Labels
from agent.turnlab.recording import Recording, sha256_of
from executors.errors import SaysoError

_recording = lru_cache(maxsize=1)(lambda path, _sha256: Recording.read(path))


def audio_hashes(labels: Labels) -> dict[str, str]:
    """Also finds a missing recording before any model runs."""
    hashes: dict[str, str] = {}
    for point in labels.points:
        if point.file not in hashes:
            if not (path := labels.recording(point.file)).is_file():
                raise SaysoError(f"{labels.path.name}, line {point.line}: there is no {path}.")
            hashes[point.file] = sha256_of(path)
    return hashes


def recording_of(labels: Labels, file: str, channel: int, sha256: str) -> Recording:
    recording = _recording(labels.recording(file), sha256)
    if channel >= len(recording.samples):
        raise SaysoError(f"{file} is mono, so it has no channel {channel}. The first is 0.")
    return recording
