"""Sayso, a local voice-command assistant."""

import ctypes
import os
import re
import sys

# These libraries read their switches on import, so they are set before any of them loads.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# OpenBLAS workers spin after each product and would take cores from the recogniser.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# OpenMP's default spin is long enough to slow inference tenfold when other programs are busy.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")
# Some model proxies set decades here, which overflows the wait for a connection.
if re.fullmatch(r"\d{7,}", os.environ.get("HF_HUB_ETAG_TIMEOUT", "")):
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "86400"
# With a heap for each thread, glibc holds 0.3 GB that one model has freed and no other can use.
_M_ARENA_MAX = -8
if sys.platform == "linux":
    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
