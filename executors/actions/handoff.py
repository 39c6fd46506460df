from pydantic.json_schema import SkipJsonSchema

from executors.action import Action, Context, Outcome
from executors.errors import Phrase
from executors.reach import TicketType

_LEADS = {
    "complaint": Phrase("I'm sorry about that. ", "很抱歉。"),
    "sensitive_topic": Phrase("A person has to handle that. ", "这件事需要人工处理。"),
    "unanswered": Phrase("I can't answer that either. ", "这个我也答不上来。"),
}


class Handoff(Action):
    """File a ticket, because the user wants to talk to a person."""

    effect = "read"
    type: SkipJsonSchema[TicketType] = "human_request"
    reason: SkipJsonSchema[str] = "The user asked for a person."

    def run(self, context: Context) -> Outcome:
        ticket = context.reach.desk.hand_off(self.type, self.reason)
        lead, number = _LEADS.get(self.type, Phrase("", "")), ticket.id
        done = Phrase(f"I have filed ticket {number}.", f"已提交 {number} 号工单。")
        if ticket.updated != ticket.created:
            done = Phrase(f"I have added this to ticket {number}.", f"已补充到 {number} 号工单。")
        return Outcome(Phrase(lead.en + done.en, lead.zh + done.zh), ticket=ticket)
