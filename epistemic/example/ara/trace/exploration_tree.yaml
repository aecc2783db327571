tree:
  - id: N01
    type: question
    title: Why does training diverge at high learning rates?
    provenance: user
    support_level: explicit
    timestamp: "2026-03-09T09:10"
    description: Find the cause, and a fix that costs nothing where training is already stable.
    status: resolved
    children:
      - id: N02
        type: experiment
        title: Sweep the learning rate on the baseline
        provenance: ai-executed
        support_level: explicit
        timestamp: "2026-03-09T10:30"
        result: Rates of 0.001 and 0.003 trained well; all four runs at 0.006 and 0.01 diverged.
        evidence: [evidence/sweep_runs.csv]
        status: resolved
        children:
          - id: N03
            type: dead_end
            title: Lengthen the warmup
            provenance: ai-executed
            support_level: explicit
            timestamp: "2026-03-09T12:05"
            hypothesis: The rate rises too fast, so 2000 steps of warmup will cure it (C03).
            failure_mode: Both runs still diverged, about 1500 steps later.
            lesson: Warmup only delays the divergence. It comes with the peak rate, however that is reached.
          - id: N04
            type: dead_end
            title: Look for bad batches
            provenance: ai-executed
            support_level: explicit
            timestamp: "2026-03-09T14:20"
            hypothesis: A few corrupt documents set off the divergence.
            failure_mode: With the data reshuffled, the run diverged within 100 steps of the original.
            lesson: Reshuffle first. One run rules out the data, and reading batches took two hours.
      - id: N05
        type: pivot
        title: Look inside the model
        provenance: user
        support_level: explicit
        timestamp: "2026-03-09T15:00"
        prior_direction: Changing the schedule and the data
        new_direction: Logging activations in the steps before a divergence
        reason: Neither the schedule nor the data made a difference.
        also_depends_on: [N03, N04]
        children:
          - id: N06
            type: experiment
            title: Log attention statistics in a diverging run
            provenance: ai-executed
            support_level: explicit
            timestamp: "2026-03-09T16:40"
            result: >
              The largest logit passed 1000 about 400 steps before the loss turned upward.
              Query and key norms each grew 26-fold while their cosine stayed near 0.42.
            evidence: [evidence/tables/query_key_norms.md]
            status: resolved
          - id: N07
            type: decision
            title: Normalize queries and keys
            provenance: user-revised
            support_level: explicit
            timestamp: "2026-03-09T17:15"
            choice: Add QK-norm, which acts on the cause.
            alternatives:
              - Cap the logits with tanh, which hides the growth and leaves it there
              - Raise weight decay, which changes every other layer too
            also_depends_on: [N06]
            status: resolved
            children:
              - id: N08
                type: experiment
                title: Repeat the sweep with QK-norm
                provenance: ai-executed
                support_level: explicit
                timestamp: "2026-03-10T09:45"
                result: >
                  None of the eight runs diverged, and the largest logit in any run was 24.9.
                  The best loss was 3.11, against 3.21 for the baseline;
                  at 0.001 and 0.003 the loss was within 0.02 of the baseline.
                evidence: [evidence/sweep_runs.csv]
                status: resolved
              - id: N09
                type: dead_end
                title: Drop the warmup altogether
                provenance: ai-executed
                support_level: explicit
                timestamp: "2026-03-10T11:30"
                hypothesis: With the logits bounded, warmup has nothing left to do (C08).
                failure_mode: Both seeds diverged in the first 50 steps, with logits still near 20.
                lesson: Warmup guards against a second failure, which has nothing to do with attention.
                also_depends_on: [N08]

  - id: N10
    type: question
    title: Does the fix hold in deeper models?
    provenance: user
    support_level: explicit
    timestamp: "2026-03-10T14:00"
    description: Every run so far has 12 layers. A sweep at 24 and 48 is under way.
    also_depends_on: [N08]
    status: open
