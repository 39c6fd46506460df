"""Words that the recogniser should expect, most likely first."""

import posixpath
from itertools import chain, islice

from agent.session import SessionState
from executors.workspace import Workspace

MOST_NAMES = 12


def hints_for(state: SessionState, workspace: Workspace) -> list[str]:
    """Hidden and ignored files are never among them."""
    question = state.question
    recent = [*(question.options if question else []), *state.memory.paths[-2:]]
    paths = islice(chain(recent, workspace.listings.of("").is_folder), MOST_NAMES)
    names = (posixpath.basename(path) for path in paths if not workspace.listings.is_private(path))
    return list(dict.fromkeys(names))
