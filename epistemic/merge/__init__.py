"""The three-way merge: pure functions from three versions of an ARA to one. It starts in `three_way`."""
