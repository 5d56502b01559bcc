def merge(intervals: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Join the intervals that overlap or touch, and return them in order."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
