"""Send each message that an online shop gets to the team that can help."""

from typing import Literal

import promptboard as pb

Team = Literal["billing", "delivery", "returns", "account"]


# The model "local" is small, and only for trying things out. Name a real one, such as "openai:gpt-5-mini".
@pb.prompt(
    model="local",
    temperature=0,
    examples=[
        ({"message": "Why was my card charged twice?"}, "billing"),
        ({"message": "My parcel still hasn't arrived."}, "delivery"),
        ({"message": "I can't log in."}, "account"),
        ({"message": "These shoes are too small. Can I send them back?"}, "returns"),
        ({"message": "Please change the email on my profile."}, "account"),
        ({"message": "I need an invoice for last month."}, "billing"),
        ({"message": "The kettle is broken and I want a replacement."}, "returns"),
        ({"message": "When will the courier come?"}, "delivery"),
    ],
)
def triage(message: str) -> Team:
    """Route a customer's message to the right team of an online shop.

    # Teams
    - billing: charges, payments, invoices, prices and discount codes
    - delivery: shipping, tracking, and late or lost parcels
    - returns: sending goods back, exchanges, and faulty or wrong items
    - account: passwords, logging in, profiles and privacy

    # Rules
    Choose the team that can do what the customer asks for.

    # Customers
    Customers write in a hurry, and some are upset. Their tone doesn't change the team.
    """
    raise NotImplementedError
