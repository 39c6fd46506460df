"""Stand-ins that implement the real interfaces."""

from agent.loading import Loading


class ScriptedModel:
    """Gives the queued replies in turn, a few characters at a time. An exception is raised."""

    def __init__(self, *replies, context_tokens=4096, capable=False):
        self.replies = list(replies)
        self.prompts = []
        self.context_tokens = context_tokens
        self.capable = capable

    def write(self, prompt, watch):
        self.prompts.append(prompt)
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        for end in range(4, len(reply) + 4, 4):
            if watch(reply[:end]):
                return reply[:end]
        return reply


def loaded(name, value):
    engine = Loading(name, lambda _report: value)
    engine.get()
    return engine
