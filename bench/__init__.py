"""Benchmarks: `python -m bench NAME`. SAYSO_* settings choose the models and the threads."""
