session:
  id: "2026-03-09_001"
  date: "2026-03-09"
  started: "2026-03-09T09:10"
  last_turn: "2026-03-09T17:15"
  turn_count: 3
  summary: Ruled out the schedule and the data, and traced the divergence to attention logits.

events_logged:
  - {turn: 1, type: question, id: N01, routing: direct, provenance: user, summary: Posed the question}
  - {turn: 1, type: experiment, id: N02, routing: direct, provenance: ai-executed, summary: Swept the baseline}
  - {turn: 2, type: dead_end, id: N03, routing: direct, provenance: ai-executed, summary: Tried more warmup}
  - {turn: 2, type: dead_end, id: N04, routing: direct, provenance: ai-executed, summary: Reshuffled the data}
  - {turn: 3, type: pivot, id: N05, routing: direct, provenance: user, summary: Turned to the activations}
  - {turn: 3, type: experiment, id: N06, routing: direct, provenance: ai-executed, summary: Logged attention}
  - {turn: 3, type: observation, id: O01, routing: staged, provenance: ai-suggested, summary: Logits grow first}
  - {turn: 3, type: decision, id: N07, routing: direct, provenance: user-revised, summary: Chose QK-norm}

claims_touched:
  - {id: C01, action: created, turn: 1}
  - {id: C03, action: created, turn: 1}
  - {id: C03, action: refuted, turn: 2}
  - {id: C04, action: created, turn: 2}
  - {id: C02, action: crystallized, turn: 3}
  - {id: C05, action: created, turn: 3}
  - {id: C06, action: created, turn: 3}

logic_revisions:
  - turn: 2
    entry: C03
    field: Status
    before: hypothesis
    after: refuted
    signal: empirical-resolution
    provenance: ai-executed

open_threads:
  - Repeat the sweep with QK-norm.
