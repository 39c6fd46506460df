"""Says a 16 kHz mono WAV file to Sayso, prints the events and saves the reply as reply.wav."""

import json
import sys
import wave

from websockets.sync.client import connect

url, recording = sys.argv[1:]
with connect(url) as socket, wave.open(recording) as said, wave.open("reply.wav", "wb") as reply:
    reply.setparams((1, 2, 24_000, 0, "NONE", ""))
    socket.send(said.readframes(said.getnframes()))
    socket.send(json.dumps({"type": "input.commit"}))
    for message in socket:
        if isinstance(message, bytes):
            reply.writeframes(message)
            continue
        event = json.loads(message)
        print(event["type"], event.get("text", ""))
        if event["type"] in ("response.done", "transcript.discard", "error"):
            break
