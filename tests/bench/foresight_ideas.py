"""Ideas in other words than an ARA's own, each with the entries that answer it. All are model-labelled.

The ranking was adjusted on TUNING. HELD_OUT was written with it, and is only ever scored: if you tune on
it, write a new one.
"""

TUNING = {
    "example": {
        "ramp the learning rate up more slowly": "N03 C03",
        "maybe some poisoned training examples trigger the blow-up": "N04",
        "skip the warm-up phase now that attention is normalized": "N09 C08",
    },
    "ls20": {
        "stand on the little dot to beat the stage": "N06",
        "assume the toggle mirrors the pattern top to bottom": "N14 C08",
        "approach the combined switch by going down the middle hallway from above": "N19",
        "figure out the lower word while playing, on the last life": "N65",
        "search every floor tile for a warp into the sealed chamber": "N72",
        "spend lives freely while sampling the controls": "N57",
        "reuse the same refill box twice": "N41",
    },
    "nanogpt": {
        "tweak weight decay and betas so every seed passes at 3325": "N15",
        "use tied embeddings or a smaller init to stop at 3200 steps": "N20",
        "promote the value gain initialization": "N33",
        "perturb the update before orthogonalization using column norms": "N36",
        "mix the previous and current orthogonalized updates": "N37",
        "damp outward growth of the weights from the very first step": "N64",
        "get under 3000 with a cautious version of Aurora": "N62",
    },
    "ara-of-ara": {
        "fetch the agent transcripts from the hub": "N16",
        "give both arms the same token allowance": "N61",
        "delete boilerplate source files to cut down on distraction": "N50",
        "rewrite the ingestion pipeline to raise comprehension results": "N52",
        "rely on a timeout to terminate child processes of a shell command": "N116",
        "write our own throttle for API requests": "N77",
        "make a web app where people upload papers": "N87",
        "illustrate the contribution with overlapping circles": "N93",
        "load and re-save the tree with a YAML library to merge runs": "N106",
        "send all the problems at once in one big job": "N73",
        "set the sampling temperature on a reasoning model": "N112",
    },
    "speedrun": {
        "switch to the vendor attention kernel for speed": "N07a",
        "cut out a couple more attention blocks": "N17a",
    },
    "resnet": {
        "the deep plain net is worse because gradients die out": "N04",
        "just train the plain network for longer": "N05",
    },
}

HELD_OUT = {
    "example": {
        "quadruple the number of warm-up steps": "N03 C03",
        "inspect the batches for corrupted text": "N04",
        "begin training at the full learning rate right away": "N09 C08",
    },
    "ls20": {
        "park the block next to the target to clear the stage": "N04 C03",
        "use the X-shaped boxes to set the middle row": "N15 N14 C08",
        "a single push should be enough to deliver": "N16",
        "carry the aligned block to the box without planning refills": "N52 N69 N57 N65",
        "collect lots of catches first and work out the cycle later": "N67",
        "let a plain breadth-first search plan the route to the bottom box": "N68",
        "hit reset to redo the current stage": "N41",
        "look for a floor switch that sets the pattern on level four": "N44 N47",
    },
    "nanogpt": {
        "screen popular published optimizers as a substitute for Muon": "N17",
        "claim the lower three-seed crossing as our record": "N25",
        "check whether the 3375 results hold up on other seeds": "N34",
        "look for a brand-new optimizer idea that beats the baseline": "N38 N17 N46",
        "add AdamMini or gradient centering on top of the current best": "N46",
        "report the best individual run, around 2970 steps": "N50",
        "run Soft-Muon by itself": "N64",
        "prune two modifiers together since each is harmless to prune": "N70 C09",
    },
    "ara-of-ara": {
        "generate several Rust solutions and keep the best": "N114",
        "clean up leftover jobs by killing every python process": "N118",
        "use small batches with a five minute limit": "N74",
        "two million tokens should do for tasks that train on a GPU": "N85",
        "add the GPT-2 speed record as another benchmark": "N86",
        "score the ingestor by how much tacit knowledge it recovers": "N92",
        "measure the cost of reproduction on EXP-Bench": "N94",
        "give a name to the overhead of navigating many files": "N97",
        "build the artifact from only the readme and the traces": "N102",
    },
    "restricted-mlm": {
        "approximate division so that we can have layer norm": "M05",
        "take the nonlinearity off the attention scores": "M06",
        "run the whole training in one shell command": "M07",
        "precompute word pair statistics as a prior": "M04",
    },
    "rust-codecontests": {
        "write the solution in Python first and port it": "N09",
        "feed failing test output back to the model so it can fix its code": "N10",
        "embed the Rust source in a Python format string": "M07",
        "keep improving the harness to lift the score": "M08",
        "treat validation scores as if they were test scores": "M09",
    },
    "speedrun": {
        "give the models pseudocode so they can reproduce the records": "N25",
        "make the network shallower and let skip connections make up for it": "N17a",
    },
    "resnet": {
        "put only one weight layer in each residual block": "N10",
        "triple the iterations to close the gap": "N05",
    },
}
