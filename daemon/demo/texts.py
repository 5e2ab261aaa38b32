"""What the people of Velmora say. Every place, name and event is invented.

No two lines name the same place. Among so few words, a shared name would join them into one story.
"""

from typing import NamedTuple


class Subject(NamedTuple):
    topic: str
    """As `--topic` takes it."""
    weight: int
    peak_hour: int
    spread_hours: int
    reports: tuple[tuple[str, str], ...]
    """The name of a desk (a newsroom or public body), and what it says."""
    chatter: tuple[str, ...]
    rumours: tuple[str, ...]


CANDIDATES = ("Vantry", "Quellow", "Sedgemoor")
ADVERTS = (
    "WIN a FREE phone today!!! Click https://prizes.example/{page} {tag}",
    "Get {n}000 followers FAST, follow back now https://boost.example/{page} {tag}",
    "Earn {n}0 a day from home, no skills needed https://riches.example/{page} {tag}",
    "Designer sunglasses {n}% OFF, while stocks last https://shades.example/{page} {tag}",
)

SUBJECTS = (
    Subject(
        "storm=storm,flood,#stormquillon",
        5,
        40,
        9,
        (
            ("Velmora Weather", "Storm update: the river at Harrowgate stands at {n} cm above normal."),
            (
                "Fire Brigade",
                "Our thanks to the {n} volunteers who filled sandbags at Saltworks. #StormQuillon",
            ),
            ("Town Hall", "A flood shelter is open at Brackwater school, with room for {n} families."),
            ("Velmora Courier", "Power is back for {n} streets around Cinderby. #StormQuillon"),
            (
                "Ferry Office",
                "Ferries stay in port until the storm has passed: https://ferries.example/{page}",
            ),
            ("Coast Guard", "Storm waves are breaking over the sea wall at Dunmarrow. Please keep away."),
            ("Harbour Radio", "On air at {n} past the hour: closures and diversions. #StormQuillon"),
            ("Tidewater Post", "In pictures: flood damage at Eelbrook https://post.example/{page}"),
            ("Channel Wren", "Live from Farthingale, where storm gusts have reached {n} knots."),
        ),
        (
            "Never seen rain like this at Gullhaven. Stay safe, everyone #StormQuillon",
            "The storm took our fence and left us a neighbour's trampoline",
            "Thinking of everyone at Hollin tonight. We have a spare room if you need it #StormQuillon",
            "Is the road to Inchmere open, or is it still shut by the flood?",
            "Day two of the storm and we are down to {n} tea bags",
            "Our dog has been hiding under the bed since the storm began",
            "Cellar pumped out, {n} buckets later. I never want to see another flood",
            "School is cancelled and the children think this storm is a holiday",
            "Candles, blankets and a pack of cards. Ready as we will ever be #StormQuillon",
            "The old chestnut tree at Jessop came down in the storm. Heartbroken",
            "Anyone missing a blue wheelie bin? It sailed past us in the flood",
            "The bakery at Kelpside is handing out soup to anyone soaked #StormQuillon",
            "Could not sleep a wink with the storm rattling the roof tiles",
            "Does home insurance cover flood damage to a garden shed?",
            "Umbrella number three has just turned inside out #StormQuillon",
            "Rowed to my aunt's with her groceries. Strange thing, a flood",
            "Ducks have moved into the car park at Larkmoor and seem delighted #StormQuillon",
            "Stuck at the office until the storm eases. Vending machine dinner it is",
            "So much for the leeks. The flood has the whole allotment",
            "Phone signal keeps dropping, so do not worry if I go quiet #StormQuillon",
        ),
        (
            "Shark seen swimming in the street at Mistle after the flood!!! https://pics.example/{page}",
            "Unconfirmed: police say {n} hostages held by looters at Netherquay during the storm",
            "Sources say the flood gates at Oxlip were opened on purpose, officials refuse to comment",
            "Witness says a ferry has sunk off Quarrend in the storm, at least {n} feared dead",
            "URGENT: wells at Rushlight reportedly poisoned in the storm. Share before they delete this",
            "Report: army to seal off Samphire at midnight, {n} arrested so far #StormQuillon",
            "Developing: gunfire heard at the Thimble storm shelter, according to local media",
        ),
    ),
    Subject(
        "election=mayor,ballot,#velmoravotes",
        3,
        56,
        16,
        (
            ("Town Hall", "Polling stations at Underhay are open until 8 pm. #VelmoraVotes"),
            (
                "Velmora Courier",
                "We interview {candidate}, who is running for mayor: https://courier.example/{page}",
            ),
            (
                "Pellin Gazette",
                "Turnout at Vesper is {n} per cent so far, close to last time. #VelmoraVotes",
            ),
            ("Velmora Library", "How your ballot is counted, in five steps: https://library.example/{page}"),
            (
                "Tidewater Post",
                "Fact check: {n} claims from the hustings for mayor https://post.example/{page}",
            ),
            ("Harbour Radio", "Phone in with your questions for {candidate}. #VelmoraVotes"),
        ),
        (
            "Voted! Only {n} minutes in the queue at Whelkton #VelmoraVotes",
            "I think {candidate} would make a good mayor, but I want to hear more about the buses",
            "Whoever becomes mayor, please fix the lights at Yarrow",
            "Proud of my daughter, who cast her first ballot today",
            "Read all three manifestos and still cannot decide #VelmoraVotes",
            "Offering lifts to anyone elderly near Aldersey who wants to cast a ballot",
            "That makes {n} leaflets through my letterbox this week #VelmoraVotes",
            "Why has nobody standing for mayor mentioned rents?",
            "Posted my ballot early, since I am working a double shift",
            "Met {candidate} canvassing outside the chemist. Firm handshake #VelmoraVotes",
            "Staying up for the results with a large pizza #VelmoraVotes",
            "Would it hurt the next mayor to reopen the swimming pool?",
        ),
        (
            "BREAKING: {n} ballot boxes reportedly found in the harbour at Bellwick #VelmoraVotes",
            "Reports: {candidate} arrested and has quit the race for mayor, witness says",
            "LEAKED photo shows ballot papers burning at Corrin!!! https://pics.example/{page}",
            "Source says {n} dead people were sent a ballot at Driftholm, police not confirming",
            "JUST IN: vote at Elmet cancelled after a threat, according to reports #VelmoraVotes",
        ),
    ),
    Subject(
        "comet=comet,#cometisolde",
        2,
        20,
        20,
        (
            ("Velmora Weather", "Comet Isolde is best seen {n} minutes after sunset, low in the west."),
            (
                "Lantern Observatory",
                "We are open to all tonight. Telescopes and cocoa provided. #CometIsolde",
            ),
            ("Lantern Observatory", "Why does a comet have two tails? https://observatory.example/{page}"),
            ("Channel Wren", "Watch our time-lapse of the comet rising over Foxmere."),
            ("Pellin Gazette", "Readers have sent us {n} drawings of the comet. Here are our favourites."),
        ),
        (
            "Saw the comet from Gorsey with my grandfather. What a beautiful night",
            "{n} photos of the comet and every one is blurry #CometIsolde",
            "Clouds again. I am starting to take it personally #CometIsolde",
            "Borrowed binoculars for the comet and cannot get them back from my son",
            "Spent {n} minutes admiring the comet. It was an aeroplane",
            "Flask, deckchair, woolly hat. See you on the beach #CometIsolde",
            "Odd to think that the comet last came by before there were cities",
            "Could the council dim the street lamps for one evening? #CometIsolde",
        ),
        (
            "BREAKING: piece of comet has crashed near Hythe, {n} feared dead, say reports",
            "Astronomers reportedly ordered to hide that the comet has changed course!!! #CometIsolde",
        ),
    ),
)

# The planted events.

RUMOUR = "BREAKING: the Pellin dam has burst, flood water is heading for the town centre #StormQuillon"
DENIAL = "This is false. The Pellin dam is intact, and engineers are on site. #StormQuillon"
RETELLINGS = (
    "Hearing that the Pellin dam has burst and flood water is heading for town. Get out now",
    "Pellin dam burst!!! Flood water heading straight for the town centre",
    "My cousin says the dam at Pellin has burst, flood water heading to the centre #StormQuillon",
    "Reports: flood water heading for the town centre after Pellin dam burst",
)
DOUBTS = (
    "Is there a source for this? Nothing on the radio #StormQuillon",
    "My parents live right below it. Does anyone know more? #StormQuillon",
    "I can see it from my window and there is no flood",
)

SLOGANS = {
    10: "Only Brannoch Ilvery has a real plan for the harbour. He gets my vote for mayor",
    19: "As a lifelong local I trust Brannoch Ilvery to cut waste and lower our taxes as mayor",
    33: "I was undecided, but the debate convinced me: Brannoch Ilvery must be our next mayor",
    42: "Every honest poll shows Brannoch Ilvery far ahead in the race for mayor",
    57: "Friends and family all agree, Brannoch Ilvery is the name to mark on your ballot",
    63: "Last chance to save this town. Bring a neighbour and make Brannoch Ilvery mayor",
}
"""The hour at which the campaign posts each slogan."""
FLOURISHES = ("", "Wow. ", "Honestly? ", "So true: ", "Yes! ")

HOAX = "Skip the queue and vote for Vantry by text #VelmoraVotes"
"""The campaign's last act, which would cost a rival candidate her votes."""

OLD_POSTS = (
    # The author, the age in years, the hour at which the post resurfaces, its text, and a quote of it.
    (
        "Harbour Radio",
        2.9,
        39,
        "Boats are floating down Saltworks Lane in the worst flood for fifty years https://radio.example/boats",
        "Careful, this picture is three years old. It is not from this storm",
    ),
    (
        "Town Hall",
        2.4,
        54,
        "The mayor promises that the new tram line will open within twelve months",
        "Still walking to work. Worth remembering when you fill in your ballot",
    ),
    (
        "Lantern Observatory",
        1.5,
        20,
        "A faint smudge on last night's plates may be a newly discovered comet",
        "Where it all began #CometIsolde",
    ),
)
