"""The prompt texts that teach a model queries, clauses and operations. Tests run every example."""

from epistemic.model.kinds import KINDS, Trait

_KINDS = ", ".join(kind.plural for kind in KINDS.values() if Trait.UNNAMED not in kind.traits)

QUERIES = f"""\
Ask the project's research record (an ARA). Read-only. Answers cite file:line. \
Put all your queries in one call, with ; between them.
  find "loss at 24 layers"    the best passages and table rows: use it for any fact or number
  has "longer warmup" been tried    dead ends and refuted claims, with their lessons
  predict "will it diverge at 48 layers"    what supports and what warns
  why C07    status, evidence, premises, and what speaks against it
  what if C06 is refuted
  what would falsify C07
  which claims hold when layers = 24
  what should I test next
  track record    of the predictions
Lists. Kinds: {_KINDS}, dead ends, decisions, evidence, entries (any):
  refuted claims    or live, supported, undermined, contested, open
  dead ends about "warmup" with lesson    `about` searches; `with` adds fields
  claims where status = supported and provenance != user order by id desc limit 5
  claims tagged warmup with statement, conditions, falsification
  count nodes by type
  show C06, N07    whole entries and their links; lab:C05 is another ARA's
Links: depend on (transitive unless `directly`), cite, mention, verify, contradict:
  which claims depend on C06
  what does C10 depend on
  which claims depend on (refuted claims)
  path from C11 to C02
Time:
  history of C08
  what changed since 2026-03-10
  show C06 as of 2026-03-09"""

CLAUSES = """\
A bare word is a column, text takes double quotes, and [brackets] hold a column with spaces. \
In `A but B` the rows where A holds are the trials, and those where B holds too are counterexamples: \
`lr <= 0.01 but diverged = true`. Also: and or not, in (…), between … and …, contains, is missing, \
abs sqrt log round, prev(x); count() count(distinct x) sum mean median std min max quantile(x, 0.95) \
corr(x, y) slope(y by x) first/last(x by step) argmin/argmax(name by score) overall(mean(x)). \
Trends: `val_loss rises along step per run`. spread(x) is the number after ±. \
A tracker has a row for each run or, if the clause names step, for each run and step. \
For noisy results, ask for an interval; the verdict may be inconclusive, with the runs needed: \
`mean(loss where arm = "a") >= mean(loss where arm = "b") with 95% confidence paired by seed per size`. \
Write `over run` where a run has many rows, and `95% anytime confidence` if you will look after each run."""

OPERATIONS = """\
All of the batch lands, or none. "$1" is the id that the first operation made. Nothing is ever deleted.
Facts go to the journey at once:
  {"op":"log","type":"experiment","title":"…","result":"…","depends_on":["N08"]}
  {"op":"log","type":"dead_end","title":"…","hypothesis":"…","failure_mode":"…","lesson":"…"}
  Other types: question, decision (choice, alternatives), pivot, insight.
Interpretations are staged:
  {"op":"observe","content":"…","bound_to":["$1"]}
and become beliefs only on a closure signal (empirical-resolution, artifact-commitment, topic-abandonment):
  {"op":"crystallize","observation":"$3","signal":"empirical-resolution","kind":"claim","title":"…",\
"statement":"…","conditions":"…","falsification":"…","because":["$1"]}
  Optional: status, depends_on, holds_when, falsified_when, sources ["label ← FILE:ID «exact words»"].
A belief changes on a signal, because of a logged node:
  {"op":"revise","id":"C10","set":{"conditions":"…"},"signal":"empirical-resolution","because":["$1"]}
  {"op":"refute","id":"C11","because":["$1"],"lesson":"…"}
  Against a supported claim this records a contradiction, which needs a second experiment to resolve.
Before your context ends:
  {"op":"handoff","hypothesis":"…","next_tries":["…"],"ruled_out":["…"]}
Also: predict {statement, confidence 0..1, falsifier, basis}; settle {id, outcome confirmed|refuted, \
because}; contradict {id, because}; resolve {id, because, status}; acknowledge {id, premise, reason}; \
split {id, parts, signal}; merge {ids, signal}; close {id | thread}; defer {observation, reason}; \
session {summary, actions, threads}; attach {path under evidence/ or src/, text}."""
