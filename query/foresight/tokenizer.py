"""The words of a question and of an entry, in the form in which they are compared."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from epistemic.store.stemmer import stem_each
from epistemic.store.text_index import searchable

_EMPTY = """
a about after again all also am an and another any anything are as at be because been before being both but
by can could did do does doing each either else for from get gets getting go going had happen happens has
have having he her here him his how i if in instead into is it its itself just let like may maybe me might
must my no nor not now of off on once only onto or other our out over own perhaps rather really s same shall
she should simply so some something still such t than that the their them then there these they thing things
this those through to too tried try trying until up us use used using very via was way we were what whatever
when where whether which while who why will with would yet you your
的 了 是 在 吗 呢 吧 会 能 把 被 让 和 与 或 就 也 都 这 那 我 你 它 们 什 么 否
"""
EMPTY_WORDS = frozenset(_EMPTY.split())

# One group a line. A word belongs only if it can stand for the others in a sentence, in any field of work.
# Words that merely go together in one project (`win` and `finish`, `batch` and `many`) do not.
_ALIKE = """
remove drop omit delete skip strip eliminate discard disable prune ablate trim cut exclude without
add insert include append attach introduce extra additional
replace swap substitute switch exchange
increase raise boost grow enlarge expand higher larger bigger large big high more
decrease reduce lower shrink diminish smaller small less fewer low tiny
lengthen extend prolong stretch longer long
shorten compress truncate abridge shorter short
fast faster quick rapid speed accelerate speedup
slow slower gradual slowdown
combine merge join mix blend fuse together jointly
split separate divide partition isolate
repeat retry redo rerun reproduce replicate
restart reset reboot
begin start launch initial initialize
end finish complete conclude final last
stop halt abort terminate cancel quit
fail failure crash break
error bug fault mistake defect flaw
fix repair correct mend patch cure solve resolve
prevent avoid avert
allow permit enable
cause reason
bad poor faulty wrong invalid
good better best improve improvement enhance help benefit
worse hurt harm damage degrade impair
check verify validate test confirm inspect examine
measure evaluate assess quantify estimate
find locate search seek discover detect
choose pick select
make build create generate produce construct
change modify alter adjust tweak tune vary
keep retain preserve maintain
obtain acquire fetch retrieve
collect gather accumulate
show display
limit cap bound restrict constrain
need require
assume suppose presume
predict forecast
convert transform translate
move shift
equal identical equivalent
different distinct
single one sole alone
two twice double
many multiple several
whole entire full
early earlier
late later delay postpone defer
cost expense price expensive costly
cheap inexpensive
simple plain basic naive
hard difficult
new novel fresh
old previous prior former
hot warm heat
cold cool chill
strong powerful
weak mild gentle
thick dense
thin sparse
wide broad
accurate precise exact
approximate rough coarse
sample specimen example instance
approach method technique strategy procedure
random shuffle stochastic
stable stabilize steady
unstable instability erratic
parallel concurrent simultaneous
average mean
"""


def words_in(text: str) -> list[str]:
    """Letters and digits are parted, so that `stop3200` holds 3200; a decimal stays whole."""
    return re.findall(r"[^\W\d_]\d{1,3}\b|[^\W\d_]+|\d+(?:\.\d+)?", searchable(text))


def as_asked(words: Sequence[str], question: str) -> list[str]:
    """In an unspaced script each character is a word. Neighbours in the question are rejoined."""
    loose = "".join(word for word in words if len(word) == 1 and searchable(word) != word)
    runs = re.findall(f"[{loose}]+", question) if loose else []
    return list(dict.fromkeys(next((run for run in runs if word in run), word) for word in words))


def stems_of(words: Iterable[str]) -> dict[str, str]:
    """The stem of each word. British spellings get the stem of the American one."""
    stems = {word: word for word in words}
    english = [word for word in stems if word.isascii() and word.isalpha()]
    found = stem_each(list(map(_american, english)))
    return stems | {word: stem for word, (stem,) in zip(english, found, strict=True)}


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
