"""Made-up rows, as a script would write them."""

from tests.made_up.archives import ISO_NOON, NOON


def row(number=0, **cells):
    """Its id holds no time. A cell given as None takes its column away."""
    whole = {"id": 500 + number, "username": "heron1", "date": ISO_NOON, "text": f"Tide {number}"} | cells
    return {heading: cell for heading, cell in whole.items() if cell is not None}


def snowflake(millis=NOON, serial=7):
    """The id that X would give a post of that time."""
    return str((millis - 1_288_834_974_657) << 22 | serial)
