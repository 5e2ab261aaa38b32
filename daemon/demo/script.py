"""What the people of Velmora say. Every place, name and event is invented."""

from typing import NamedTuple


class Story(NamedTuple):
    topic: str
    """As `--topic` takes it."""
    weight: int
    peak_hour: int
    spread_hours: int
    desks: tuple[str, ...]
    """Who reports on it, besides the press."""
    reports: tuple[str, ...]
    chatter: tuple[str, ...]
    rumours: tuple[str, ...]


PRESS = ("Velmora Courier", "Harbour Radio", "Tidewater Post", "Channel Wren", "Pellin Gazette")
PLACES = ("Harrowgate Quay", "Lantern Hill", "Old Saltworks", "Pellin Bridge", "Tidewater", "Wren Market")
CANDIDATES = ("Oriel Vantry", "Tamsin Quellow", "Brannoch Ilvery")
ADVERTS = (
    "WIN a FREE phone today!!! Click https://prizes.example/{n} {tag}",
    "Get {n}000 followers FAST, follow back now https://boost.example/{n} {tag}",
)

STORIES = (
    Story(
        "storm=storm,flood,#stormquillon",
        5,
        40,
        9,
        ("Velmora Weather", "Coast Guard", "Ferry Office", "Fire Brigade", "Town Hall"),
        (
            "Storm update: the river at {place} stands at {n} cm above normal. Next reading in an hour.",
            "Our thanks to the {n} volunteers who filled sandbags at {place} today. #StormQuillon",
            "A flood shelter is open at {place} school, with room for {n} families. Please bring medication.",
            "Power is back for {n} streets around {place}. Crews will work through the night. #StormQuillon",
            "Ferries stay in port until the storm has passed. Timetable: https://ferries.example/{n}",
        ),
        (
            "Never seen rain like this at {place}. Stay safe, everyone #StormQuillon",
            "The storm took our fence and left us a neighbour's trampoline",
            "Thinking of everyone at {place} tonight. We have a spare room if you need it #StormQuillon",
            "Is the road to {place} open, or is it still shut by the flood?",
            "Day two of the storm and we are down to {n} tea bags",
        ),
        (
            "BREAKING: reports that the dam above {place} has burst, {n} people missing #StormQuillon",
            "Shark seen swimming in the street at {place} after the flood!!! https://pics.example/{n}",
            "Unconfirmed: police say {n} hostages held by looters at {place} during the storm",
            "Sources say the flood gates at {place} were opened on purpose, officials refuse to comment",
            "Witness says a ferry has sunk off {place} in the storm, at least {n} feared dead",
            "URGENT: tap water at {place} reportedly poisoned by the flood. Share before they delete this",
            "Report: army to seal off {place} at midnight, {n} arrested so far #StormQuillon",
            "Developing: gunfire heard at the {place} storm shelter, according to local media",
        ),
    ),
    Story(
        "election=mayor,ballot,#velmoravotes",
        3,
        56,
        16,
        ("Town Hall", "Velmora Library"),
        (
            "Polling stations at {place} are open until 8 pm. You do not need your card. #VelmoraVotes",
            "Our interview with {candidate}, who is running for mayor: https://courier.example/{n}",
            "Turnout at {place} is {n} per cent so far, close to last time. #VelmoraVotes",
            "How your ballot is counted, in five steps: https://townhall.example/{n}",
        ),
        (
            "Voted! Only {n} minutes in the queue at {place} #VelmoraVotes",
            "I think {candidate} would make a good mayor, but I want to hear more about the buses",
            "Whoever becomes mayor, please fix the lights at {place}",
            "Proud of my daughter, who cast her first ballot today",
        ),
        (
            "BREAKING: {n} ballot boxes reportedly found in the harbour at {place} #VelmoraVotes",
            "Reports: {candidate} arrested and has quit the race for mayor, witness says",
            "LEAKED photo shows ballot papers burning at {place}!!! https://pics.example/{n}",
            "Source says {n} dead people were sent a ballot at {place}, police not confirming",
            "JUST IN: vote at {place} cancelled after a threat, according to reports #VelmoraVotes",
        ),
    ),
    Story(
        "comet=comet,#cometisolde",
        2,
        20,
        20,
        ("Lantern Observatory", "Velmora Weather"),
        (
            "Comet Isolde is best seen {n} minutes after sunset, low in the west from {place}.",
            "The observatory is open to all tonight. Telescopes and cocoa provided. #CometIsolde",
            "Why does a comet have two tails? Our astronomer explains: https://observatory.example/{n}",
        ),
        (
            "Saw the comet from {place} with my grandfather. What a beautiful night",
            "{n} photos of the comet and every one is blurry #CometIsolde",
            "Clouds again. I am starting to take it personally #CometIsolde",
        ),
        (
            "BREAKING: piece of comet has crashed near {place}, {n} feared dead, say reports",
            "Astronomers reportedly ordered to hide that the comet has changed course!!! #CometIsolde",
        ),
    ),
)
