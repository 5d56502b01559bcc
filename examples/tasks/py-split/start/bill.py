def split_bill(cents: int, people: int) -> list[int]:
    """Return each person's share, in cents."""
    return [cents // people] * people
