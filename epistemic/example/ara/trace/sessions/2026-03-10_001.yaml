session:
  id: "2026-03-10_001"
  date: "2026-03-10"
  started: "2026-03-10T09:00"
  last_turn: "2026-03-10T14:00"
  turn_count: 3
  summary: QK-norm removes the divergence, but warmup is still needed. Started a deeper sweep.

events_logged:
  - {turn: 1, type: experiment, id: N08, routing: direct, provenance: ai-executed, summary: Swept with QK-norm}
  - {turn: 1, type: observation, id: O02, routing: staged, provenance: ai-suggested, summary: Residuals grow}
  - {turn: 2, type: dead_end, id: N09, routing: direct, provenance: ai-executed, summary: Tried no warmup}
  - {turn: 2, type: observation, id: O03, routing: staged, provenance: ai-suggested, summary: Large first updates}
  - {turn: 3, type: question, id: N10, routing: direct, provenance: user, summary: Asked about depth}

claims_touched:
  - {id: C06, action: advanced, turn: 1}
  - {id: C07, action: created, turn: 1}
  - {id: C08, action: created, turn: 1}
  - {id: C09, action: created, turn: 1}
  - {id: C10, action: created, turn: 1}
  - {id: C07, action: revised, turn: 2}
  - {id: C08, action: refuted, turn: 2}
  - {id: C11, action: created, turn: 3}

logic_revisions:
  - turn: 1
    entry: C06
    field: Status
    before: testing
    after: supported
    signal: empirical-resolution
    provenance: ai-executed
  - turn: 2
    entry: C07
    field: Conditions
    before: Tried only at 12 layers.
    after: At least 500 steps of warmup. Tried only at 12 layers.
    signal: empirical-resolution
    provenance: ai-executed
  - turn: 2
    entry: C08
    field: Status
    before: hypothesis
    after: refuted
    signal: empirical-resolution
    provenance: ai-executed

open_threads:
  - Read the sweep at 24 and 48 layers when it finishes.
  - Run more seeds before trusting C10.
