"""Benchmarks: `python -m bench NAME`. SAYSO_* settings choose the models and the threads."""

import agent  # noqa: F401  (it sets switches that the libraries read on import)
