"""Send each message that a travel agency gets to the team that can help."""

from typing import Literal

import promptboard as pb

Team = Literal["flight", "hotel", "vehicle", "payment"]


# The model "local" is small, and only for trying things out. Name a real one, such as "openai:gpt-5-mini".
@pb.prompt(
    model="local",
    temperature=0,
    examples=[
        ({"message": "Can I move my flight to Sunday?"}, "flight"),
        ({"message": "The air conditioning in my room is broken."}, "hotel"),
        ({"message": "Why did you take $80 from my card?"}, "payment"),
        ({"message": "Where do I collect the rental car?"}, "vehicle"),
        ({"message": "How far is the hotel from the beach?"}, "hotel"),
        ({"message": "I need a copy of my bill."}, "payment"),
        ({"message": "The airline lost my bag."}, "flight"),
        ({"message": "The brakes make a noise when I drive."}, "vehicle"),
        ({"message": "Which currencies can I pay in?"}, "payment"),
        ({"message": "Does the SUV have snow chains?"}, "vehicle"),
        ({"message": "Nobody has changed our towels."}, "hotel"),
        ({"message": "When does boarding start?"}, "flight"),
        ({"message": "Can I get a child seat for the car?"}, "vehicle"),
        ({"message": "The price went up after I paid."}, "payment"),
        ({"message": "Is there wifi in the bedrooms?"}, "hotel"),
        ({"message": "Do they serve a meal on board?"}, "flight"),
        ({"message": "The battery is dead and I can't drive."}, "vehicle"),
        ({"message": "Our neighbours are loud and we can't sleep."}, "hotel"),
    ],
)
def triage(message: str) -> Team:
    """Classify each message to a travel agency by its topic.

    # Teams
    - flight: planes, airports, seats and luggage
    - hotel: rooms, beds and stays
    - vehicle: rental cars, driving and fuel
    - payment: charges, invoices, refunds and discounts

    # Rules
    Choose the team whose topic is closest to the message.

    # Customers
    Customers write in a hurry, and some are upset.
    """
    raise NotImplementedError
