def test_counts_and_growth(cli, example):
    reply = cli("stats", "--ara", example, "--json").json
    assert (reply["counts"]["claim"], reply["statuses"]["claim"]["refuted"], reply["types"]["dead_end"]) == (
        11,
        2,
        3,
    )
    growth = [(row["period"], row["claim"], row["node"], row["dead_end"]) for row in reply["growth"]]
    assert growth == [("2026-03-09", 6, 7, 2), ("2026-03-10", 11, 10, 3)]
    assert reply["undated"] == {"heuristic": 2}
    assert "2 refuted" in cli("stats", "--ara", example).out


def test_a_long_project_grows_by_the_month(cli, make_ara):
    days = [f"2026-0{month}-{day:02}" for month in (1, 2) for day in range(1, 21)]
    nodes = "".join(f"  - {{id: N{n}, type: experiment, timestamp: {day}}}\n" for n, day in enumerate(days))
    ara = make_ara({"trace/exploration_tree.yaml": f"tree:\n{nodes}  - {{id: N99, timestamp: soon}}\n"})
    reply = cli("stats", "--ara", ara, "--json").json
    assert reply["growth"] == [{"period": "2026-01", "node": 20}, {"period": "2026-02", "node": 40}]
    assert reply["undated"] == {"node": 1}


def test_a_store_of_many_is_summed(cli, example, store_url):
    for name in ("one", "two"):
        cli("import", example, "--store", store_url, "--name", name)
    assert cli("stats", "--store", store_url, "--json").json["growth"][-1]["claim"] == 22
    assert cli("stats", "--store", store_url, "--name", "two", "--json").json["counts"]["claim"] == 11
