"""Counts in sentences that users read."""


def counted(number: int, noun: str) -> str:
    """Such as "1 post" or "1,200 posts"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
