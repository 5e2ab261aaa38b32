"""Phrases that get a prior weight, because the labelled sets are too narrow to teach what they signal."""


def _phrases(listed: str) -> list[str]:
    return [phrase.strip() for phrase in listed.split(",")]


CORRECTING = _phrases("""
    baseless, clarification, correction, debunk, debunked, debunking, debunks, disinformation, disproved,
    disproven, doctored, erroneously, fabricated, fact check, fact checked, fact checkers, fact checking,
    fact checks, factcheck, false, falsely, inaccurate, incorrect, incorrectly, miscaptioned,
    misinformation, misleading, myth, myths, no evidence, not true, politifact, retracted, retraction,
    snopes, unfounded, unproven, unsubstantiated, untrue, wrongly
""")
CONSPIRING = _phrases("""
    agenda, bioweapon, brainwashed, cabal, coincidence, conveniently, cover up, coverup, deep state,
    depopulation, elites, false flag, fearmongering, globalist, globalists, is hiding, are hiding, hoax,
    mainstream, msm, narrative, nwo, plandemic, poison, propaganda, psyop, puppet, rigged, scam, scamdemic,
    secretly, sheep, sheeple, staged, treason, tyranny
""")
DENYING = _phrases("""
    bogus, bs, bullshit, debunked, fabricated, fake, faked, false, hoax, inaccurate, incorrect, liar, liars,
    lie, lied, lies, lying, misinformation, misleading, never happened, no evidence, nonsense, nope,
    not real, not true, photoshop, photoshopped, rubbish, satire, snopes, untrue, wrong
""")

_ALL = CORRECTING + CONSPIRING + DENYING
WORDS = [word for phrase in _ALL for word in phrase.split()]
PAIRS = sorted({phrase for phrase in _ALL if " " in phrase})
