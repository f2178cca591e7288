"""The providers' batch APIs, which answer within a day at half the price."""
