"""What a column's name says of its part in an experiment."""

import re

_LAST_WORDS = r"(?:.* )?(?:{})"
_SEED = re.compile(_LAST_WORDS.format(r"seeds?(?: (?:id|idx|index))?|random state|rng"))
_REPEAT = re.compile(r"rep|repeat|repetition|replicate|replica|fold|subject|patient|participant")
_RUN = re.compile(
    r"name|id|uuid|file|(?:run|trial|job)(?: (?:name|id|uuid|dir|path|number|no|num|idx|index))?"
    r"|.* (?:run|trial|job) (?:name|id)|(?:exp|experiment) (?:name|id)"
)
_STEP = re.compile(_LAST_WORDS.format("step|epoch|iter|iteration|timestep"))
_TIME = re.compile(
    _LAST_WORDS.format("timestamp|time stamp|datetime|date|wall time|start time|end time")
    + r"|time|ts|created|updated|\w+ed at"
)


def is_repeat(column: str) -> bool:
    """It numbers the repeats of one setting, as a seed does, so two settings may be paired by it."""
    return bool(_SEED.fullmatch(words := _words(column)) or _REPEAT.fullmatch(words))


def is_run(column: str) -> bool:
    """It names a run."""
    return bool(_RUN.fullmatch(_words(column)))


def is_surely_run(column: str) -> bool:
    """Unlike `name`, `id` and `file`, it can't be naming something else."""
    return is_run(column) and _words(column) not in ("name", "id", "uuid", "file")


def is_step(column: str) -> bool:
    return bool(_STEP.fullmatch(_words(column)))


def is_label(column: str) -> bool:
    """It says which run a row is or when it ran, and nothing of the conditions under which it ran."""
    return is_repeat(column) or is_run(column) or bool(_TIME.fullmatch(_words(column)))


def _words(column: str) -> str:
    """`runID`, `Run_Id` and `run.id` are all "run id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))).lower()
