"""Half-duplex turns: listen, upload, wait, play. After any fault, a new connection begins."""

import threading
import time
from contextlib import suppress

from sayso_satellite.device import OUTPUT_RATE, Device
from sayso_satellite.gateway import Gateway, connected
from sayso_satellite.level_vad import LevelVad
from sayso_satellite.reply import Reply
from sayso_satellite.settings import Settings
from sayso_satellite.status import Status

RESPONSE_WITHIN_SECONDS: float = 15
# An approved program or tool may take a minute without a word.
LONGEST_SILENCE_SECONDS: float = 180
MICROPHONE_STALL_SECONDS: float = 5
PLAYBACK_GRACE_SECONDS: float = 10
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.25, 8.0
_POLL_SECONDS = 0.05


class _Leaving(Exception):
    pass


class Satellite:
    def __init__(self, device: Device, settings: Settings) -> None:
        self.settings = settings
        self.status = Status(device)
        self._device = device
        self._stopping, self._restarting = threading.Event(), threading.Event()
        self._retry_seconds = FIRST_RETRY_SECONDS

    def restart(self, settings: Settings) -> None:
        self.settings = settings
        self._restarting.set()

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        while not (self._stopping.is_set() or self._device.is_stopping):
            self._restarting.clear()
            with suppress(_Leaving):
                self._connect_or_wait()

    def _connect_or_wait(self) -> None:
        settings, began = self.settings, time.monotonic()
        try:
            with connected(settings, self.status.report) as gateway:
                while True:
                    self._listen(gateway)
                    self._answer(gateway)
                    self._retry_seconds = FIRST_RETRY_SECONDS
        except _Leaving:
            raise
        except Exception as error:
            cause = str(error).replace(settings.token or "\0", "[token]") or type(error).__name__
            self.status.fail(cause)
        if time.monotonic() - began > 2 * LONGEST_RETRY_SECONDS:
            self._retry_seconds = FIRST_RETRY_SECONDS
        until = time.monotonic() + self._retry_seconds
        self._retry_seconds = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS)
        while (left := until - time.monotonic()) > 0:
            self._check()
            self.status.fail()
            time.sleep(min(left, 4 * _POLL_SECONDS))

    def _listen(self, gateway: Gateway) -> None:
        """Ends with a commit, or when the server has something to say unasked."""
        vad, heard_at = LevelVad(self.settings), time.monotonic()
        with self._device.microphone() as read:
            while not vad.is_over:
                self._check()
                while gateway.receive(0):
                    pass
                if gateway.reply and not vad.has_begun:
                    return
                if pcm := read(4 * _POLL_SECONDS):
                    if speech := vad.feed(pcm):
                        gateway.upload(speech)
                    heard_at, self.status.level = time.monotonic(), vad.level
                    self.status.enter("LISTENING" if vad.has_begun else "READY")
                elif time.monotonic() - heard_at > MICROPHONE_STALL_SECONDS:
                    raise TimeoutError("The microphone gives no sound.")
            gateway.commit()

    def _answer(self, gateway: Gateway) -> None:
        self.status.enter("THINKING")
        deadline = time.monotonic() + RESPONSE_WITHIN_SECONDS
        while gateway.awaits_reply:
            self._await(gateway, deadline)
        while reply := gateway.reply:
            if not (reply.is_whole or reply.is_over):
                self._await(gateway, time.monotonic() + LONGEST_SILENCE_SECONDS)
                continue
            if reply.is_whole and reply.pcm:
                self._play(gateway, reply)
            # Until the server too is done with it, a "yes" would count as talking over it.
            deadline = time.monotonic() + PLAYBACK_GRACE_SECONDS
            while gateway.reply is reply and not reply.is_over and time.monotonic() < deadline:
                self._check()
                gateway.receive(_POLL_SECONDS)
            if gateway.reply is reply:
                gateway.reply = None

    def _await(self, gateway: Gateway, deadline: float) -> None:
        while not gateway.receive(_POLL_SECONDS) and time.monotonic() < deadline:
            self._check()
        if time.monotonic() >= deadline:
            self.status.report({"type": "response.timeout"})
            gateway.interrupt()
            raise TimeoutError("The server did not answer in time.")

    def _play(self, gateway: Gateway, reply: Reply) -> None:
        settings = self.settings
        interrupts = {"key": True, "back": settings.back_touch, "screen": settings.screen_tap}
        deadline = time.monotonic() + len(reply.pcm) / 2 / OUTPUT_RATE + PLAYBACK_GRACE_SECONDS
        self.status.enter("SPEAKING")
        self._device.touches()  # those from before the playback mean nothing
        with self._device.playing(bytes(reply.pcm)) as is_over:
            while not is_over(_POLL_SECONDS) and reply.pcm:
                self._check()
                while gateway.receive(0):
                    pass
                if any(interrupts[touch] for touch in self._device.touches()):
                    self.status.note("touch")
                    gateway.interrupt()
                    return
                if time.monotonic() > deadline:
                    raise TimeoutError("The speaker did not finish the reply.")

    def _check(self) -> None:
        if self._stopping.is_set() or self._restarting.is_set() or self._device.is_stopping:
            raise _Leaving
