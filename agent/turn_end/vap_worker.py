"""Runs in MaAI's environment: a line of two channels' samples in, a line with `p_now` out."""

import hashlib
import json
import sys
from importlib.metadata import version


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # MaAI prints as it works
    import numpy as np
    from maai import Maai, MaaiInput

    # Two real inputs select the two-channel weights. A muted channel is zeros, not `Zero`.
    model = Maai(
        "vap", audio_ch1=MaaiInput.Chunk(), audio_ch2=MaaiInput.Chunk(), **json.loads(sys.argv[1])
    )
    for line in sys.stdin:
        reply: object = None
        if (request := json.loads(line)) == "reset":
            model.reset_runtime_state()
        elif request == "facts":
            weights = b"".join(it.cpu().numpy().tobytes() for it in model.vap.state_dict().values())
            reply = {"maai": version("maai"), "weights_sha256": hashlib.sha256(weights).hexdigest()}
        else:
            # Its own thread drops audio when it falls behind, so frames are processed here.
            model.process(*np.array(request, np.float32) / np.float32(32768))
            if not model.result_dict_queue.empty():
                reply = [float(share) for share in model.get_result()["p_now"]]
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
