"""Sayso's own progress and faults, on the terminal."""

import logging


def log_to_terminal() -> None:
    logger = logging.getLogger("agent")
    if not logger.handlers:
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)
