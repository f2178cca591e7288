from typing import Literal

from openai import OpenAI
from pydantic import BaseModel

import promptboard as pb


class Ticket(BaseModel):
    team: Literal["cards", "transfers"]


@pb.prompt(model="openai:small", temperature=0, examples=[({"message": "Wire it"}, {"team": "transfers"})])
def triage(message: str, bank: str = "Acme") -> Ticket:
    """Route a customer's message.

    # 规则
    You work for {{ bank }}.
    """


@pb.prompt(model="openai:small", sections=[pb.context.memory()])
def chat(message: str, history: pb.History, triage: pb.From[Ticket], user_id: pb.Context[str]) -> str:
    """Help the customer."""


@pb.prompt(model="openai:small")
def team_of(message: str) -> Ticket:
    """Name the team."""


def forward(message: str) -> Ticket:
    messages = [{"role": "system", "content": "# Task\nName the team."}, {"role": "user", "content": message}]
    reply = OpenAI().chat.completions.create(model="small", messages=messages)
    return Ticket.model_validate_json(reply.choices[0].message.content)


support = pb.Flow("support", idle=100 * 365 * 86400)
support.step(triage, target="routed")
support.step(chat, source="routed")
