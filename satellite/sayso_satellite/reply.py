"""One reply's audio, gathered until it is whole."""

from sayso_satellite.device import Event

# What the robot takes at once: 87 s.
MOST_BYTES = 4 * 2**20


class Reply:
    def __init__(self, response_id: str) -> None:
        self.id = response_id
        self.pcm = bytearray()
        self.is_whole = self.is_over = False
        self._received = 0

    def add(self, pcm: bytes) -> None:
        if not (self.is_whole or self.is_over):
            self._received += len(pcm)
            self.pcm += pcm[: MOST_BYTES - len(self.pcm)]

    def follow(self, event: Event) -> None:
        if event.get("response_id") != self.id:
            return
        if event["type"] == "response.audio_done":
            if event.get("bytes") != self._received or self._received % 2:
                raise ValueError("The reply's audio is not what the server says that it sent.")
            self.is_whole = True
        elif event["type"] in ("response.done", "response.interrupted"):
            self.is_over = True
            if event["type"] == "response.interrupted":
                self.pcm.clear()
