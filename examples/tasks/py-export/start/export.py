def export(rows: list[list[str]]) -> str:
    """Return the rows as CSV."""
    return "".join(",".join(row) + "\n" for row in rows)
