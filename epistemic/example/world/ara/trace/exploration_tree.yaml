tree:
  - id: N01
    type: question
    title: What does ice do?
    provenance: user
    support_level: explicit
    timestamp: "2026-03-09T09:10"
    description: Every way to the exit crosses it.
    status: open
