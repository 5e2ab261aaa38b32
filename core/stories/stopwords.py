"""Stop words. Term frequencies discount common words in any language, but only after many posts."""

import re

from ..terms import fold, without_accents

_ENGLISH = """
about actually after again all already also always am amp an and another any anyone anything are aren around
as at away back bad be because been before being best better both but by came can cannot come could couldn
day days did didn do does doesn doing don done down each else even ever every everyone everything feel feels
few first for from fuck fucking get gets getting give go goes going gonna good got great guy guys had happy
has hate have haven having he her here him his hope how if im in into is isn it its just keep know last let
life like little ll lmao lol look looking looks lot love made make makes making man many may maybe me mean
might more most much must my need needs never new next no not nothing now of off oh ok omg on once one only
or other our out over own people please put re real really right rt said same say saying says see seen she
shit should since so some someone something still such sure take tell than thank thanks that the their them
then there these they thing things think this those though thought through time to today too try trying two
until up us use used ve very via wait wanna want wanted wants was wasn way we well went were what when where
which while who why will with without won would wouldn yeah year years yes yet you your
"""
_NEWS_AND_PLATFORM = """
000 breaking check claim fact factcheck false follow latest live photo read reply report retweet tweet update
video watch
january february april june july august september october november december
"""
_SPANISH_AND_PORTUGUESE = """
agora ahora ainda algo aqui aquí bem bien coisa com como con cuando da das de del dia día do dos el ela ele
em en era es esa ese eso essa esse esta este esto estoy está eu fazer foi gente hace hay hoje hoy isso las
le lo los mais mas meu mi minha mucho muito muy más na nada nos nunca não para pero por porque pra quando
que quem quero quiero qué se sem sempre ser si siempre sin solo su sus só te tem tengo tiene toda todo todos
tu tudo um uma un una vai vc ver vez vida você ya yo
"""
_FRENCH_AND_GERMAN = """
aber auch auf aus avec bei ce cette dans dass dem den der des die du ein eine elle est et fait für hat ich
il ist je les mais mit moi mon nach nicht noch nous par pas plus pour qui sich sie sind sont suis sur tout
trop und une von vous wie wir zu ça
"""
_JAPANESE_GREETINGS = """
ありがとうございます ありがとうございました おはようございます おめでとうございます おやすみなさい
よろしくお願いします お疲れ様です お疲れ様でした お誕生日おめでとう
"""
STOPWORDS = _ENGLISH + _NEWS_AND_PLATFORM + _SPANISH_AND_PORTUGUESE + _FRENCH_AND_GERMAN + _JAPANESE_GREETINGS

_COUNTING = (
    "two three four five six seven eight nine ten eleven twelve",
    "dos tres cuatro cinco seis siete ocho nueve diez",
)
NUMBERS = {word: number for words in _COUNTING for number, word in enumerate(words.split(), 2)}
"""Numbers that are as often spelt out as written in digits."""


def stems_of(text: str) -> list[str]:
    """The words that carry meaning, each once, without case, accents and endings."""
    common = set(without_accents(STOPWORDS).split())
    stems: dict[str, None] = {}
    for word in re.findall(r"[^\W_]+", without_accents(fold(re.sub(r"https?://\S+", " ", text)))):
        if word not in common and (len(word) > 2 or word.isdigit()):
            stems[re.sub(r"(?<=.{4})(?:ing|ed|es|[aeo])$|(?<=...)s$", "", word)[:7]] = None
    return list(stems)
