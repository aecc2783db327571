sessions:
  - id: "2026-03-09_001"
    date: "2026-03-09"
    summary: Ruled out the schedule and the data, and traced the divergence to attention logits.
    turn_count: 3
    events_count: 8
    claims_touched: [C01, C02, C03, C04, C05, C06]
    open_threads: 1
  - id: "2026-03-10_001"
    date: "2026-03-10"
    summary: QK-norm removes the divergence, but warmup is still needed. Started a deeper sweep.
    turn_count: 3
    events_count: 5
    claims_touched: [C06, C07, C08, C09, C10, C11]
    open_threads: 2
