observations:
  - id: O01
    timestamp: "2026-03-09T16:45"
    provenance: ai-suggested
    content: The attention logits seem to explode first, and the loss to follow.
    context: Seen in the logs of one run, then checked in every diverged run of the sweep.
    potential_type: claim
    bound_to: [N06]
    promoted: true
    promoted_to: logic/claims.md:C02
    crystallized_via: empirical-resolution
    stale: false

  - id: O02
    timestamp: "2026-03-10T10:05"
    provenance: ai-suggested
    content: Even with QK-norm, the residual stream grows by a few percent in each layer.
    context: Harmless at 12 layers, but it would compound in a deeper model.
    potential_type: claim
    bound_to: [N08]
    promoted: false
    promoted_to: null
    crystallized_via: null
    stale: false

  - id: O03
    timestamp: "2026-03-10T11:40"
    provenance: ai-suggested
    content: Without warmup, the first updates to the embeddings are ten times their later size.
    context: This may be the second failure. Adam's variance estimate is poor in the first steps.
    potential_type: heuristic
    bound_to: [N09]
    promoted: false
    promoted_to: null
    crystallized_via: null
    stale: false
