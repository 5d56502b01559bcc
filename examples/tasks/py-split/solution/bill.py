def split_bill(cents: int, people: int) -> list[int]:
    """Return each person's share, in cents."""
    if people < 1:
        raise ValueError("nobody is there to pay")
    share, extra = divmod(cents, people)
    return [share + (i < extra) for i in range(people)]
