"""The words of a question and of an entry, in the form in which they are compared."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import cache

from epistemic.store.text_index import searchable

_EMPTY = """
a about after again all also am an and another any anything are as at be because been before being both but
by can could did do does doing each either else for from get gets getting go going had happen happens has
have having he her here him his how i if in instead into is it its itself just let like may maybe me might
must my no nor not now of off on once only onto or other our out over own perhaps rather really s same shall
she should simply so some something still such t than that the their them then there these they thing things
this those through to too tried try trying until up us use used using very via was way we were what whatever
when where whether which while who why will with would yet you your
的 了 是 在 吗 会 把 和 与 就 也 都 这 那 我 们
o os um uma de da dos das em na que se para com por e ou ao
"""
EMPTY_WORDS = frozenset(_EMPTY.split())

# Words that people swap for one another when they describe an attempt, in any field. One group a line.
_ALIKE = """
remove drop omit delete skip strip eliminate discard disable prune ablate trim cut without
add insert include append attach extra additional
replace swap substitute switch exchange alternative
increase raise boost grow enlarge higher larger bigger large big high more
decrease reduce lower shrink smaller small less fewer low tiny
lengthen extend prolong longer long stretch
shorten compress truncate shorter short squeeze
fast faster quick speed accelerate speedup
slow slower slowdown stall lag
combine together jointly joint merge compose simultaneous
split separate divide partition
repeat retry redo rerun reproduce replicate
restart reset relaunch reboot
begin start launch initial init initialize
end finish complete final last terminate win
stop halt kill abort terminate cancel
fail failure break crash error bug fault
fix repair correct mend patch cure solve resolve
prevent avoid block guard
cause reason blame source culprit
bad corrupt broken faulty wrong invalid poor
good better best improve improvement gain help benefit
worse hurt harm degrade regress regression
check verify validate test confirm evaluate probe
find locate search look discover hunt detect
choose pick select
make build create generate produce construct write
change modify alter adjust tweak tune vary
keep retain preserve save hold reserve
move go walk navigate travel route path
get fetch download obtain retrieve load
show display plot draw visualize figure diagram chart
measure metric score quantify
limit cap bound clip clamp restrict constrain
equal same identical match
different distinct diverse
single one sole alone
two second twice double pair
three third thrice triple
many multiple several batch
whole entire full everything
early earlier first
late later delay postpone
cost expense price expensive budget
time duration timeout
sample example instance
step iteration epoch
data dataset corpus
approach method technique strategy trick
custom own homemade manual
random shuffle stochastic
stable stabilize steady robust
unstable diverge explode blow nan
deep depth deeper
wide width wider
parallel concurrent
convert translate transform port
average mean
"""


def words_in(text: str) -> list[str]:
    """Letters and digits are parted, so that `stop3200` holds 3200; a decimal stays whole."""
    return re.findall(r"[^\W\d_]\d{1,3}\b|[^\W\d_]+|\d+(?:\.\d+)?", searchable(text))


def stems_of(words: Iterable[str]) -> dict[str, str]:
    """By the stemmer of the text index, which SQLite offers only through a table."""
    stems = {word: word for word in words}
    english = [word for word in stems if word.isascii() and word.isalpha()]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE words USING fts5(text, tokenize = porter)")
        db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        db.execute("INSERT INTO words VALUES (?)", (" ".join(map(_american, english)),))
        stems.update((english[at], stem) for stem, at in db.execute("SELECT term, offset FROM stems"))
    return stems


def alike(stem: str) -> dict[str, str]:
    """Other words for the same thing, each with its stem."""
    return _thesaurus().get(stem, {})


@cache
def _thesaurus() -> dict[str, dict[str, str]]:
    stems = stems_of(_ALIKE.split())
    thesaurus: dict[str, dict[str, str]] = {}
    for group in map(str.split, _ALIKE.splitlines()):
        for word in group:
            thesaurus.setdefault(stems[word], {}).update((other, stems[other]) for other in group)
    return thesaurus


def _american(word: str) -> str:
    word = re.sub(r"(?<=...[iy])s(?=(e|es|ed|er|ers|ing|ation|ations)$)", "z", word)
    return re.sub(r"(?<=...)our(?=(s|ed|ing|al)?$)", "or", word)


def sentences_in(text: str) -> list[str]:
    return re.split(r"(?<=[.!?;])\s+(?=\S)|(?<=[。！？；])", text)
