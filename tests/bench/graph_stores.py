"""The peers: other stores of the same claims and dependencies, each asked for a claim's dependents.

As a script, this is a peer's one-shot process: `graph_stores.py NAME FOLDER CLAIM`. So each peer imports
its library only when it is used.
"""

import csv
import json
import os
import sys

COLUMNS = ("id", "kind", "title", "status", "file", "line")
"""A row is these, its depth and its `via`. Rows come nearest first, then in the file's order."""


def read_table(folder, name):
    with open(os.path.join(folder, f"{name}.csv"), encoding="utf-8", newline="") as table:
        yield from csv.reader(table)


class Ladybug:
    """In place of `via`, it gives the ids along one shortest chain."""

    CHAIN, VIA = " (r, n | {}, {n.id})", ", properties(nodes(chain), 'id')"

    @staticmethod
    def load(folder):
        import ladybug

        with ladybug.Database(os.path.join(folder, "ladybug")) as database:
            run = ladybug.Connection(database).execute
            texts = "kind STRING, title STRING, status STRING, file STRING"
            run(f"CREATE NODE TABLE Claim(id STRING PRIMARY KEY, {texts}, line INT64)")
            run("CREATE REL TABLE DependsOn(FROM Claim TO Claim)")
            for table, name in (("Claim", "claims"), ("DependsOn", "dependencies")):
                run(f"COPY {table} FROM {json.dumps(os.path.join(folder, f'{name}.csv'))} (header = false)")

    def __init__(self, folder):
        import ladybug

        self._database = ladybug.Database(os.path.join(folder, "ladybug"), read_only=True)
        self._connection = ladybug.Connection(self._database)

    def dependents(self, claim):
        return self._connection.execute(
            f"MATCH (:Claim {{id: '{claim}'}})<-[chain:DependsOn* SHORTEST 1..30{self.CHAIN}]-(d:Claim)"
            f" RETURN d.id, d.kind, d.title, d.status, d.file, d.line, length(chain) AS depth{self.VIA}"
            " ORDER BY depth, d.line"
        ).get_all()


class LadybugWithoutVia(Ladybug):
    CHAIN = VIA = ""


class Oxigraph:
    """A SPARQL path has no length and no steps, so this peer is excused the depth, `via` and the order."""

    # On disk, its planner scans every claim unless LATERAL has it follow the path first.
    JOIN = "LATERAL"

    @staticmethod
    def load(folder):
        import pyoxigraph

        with open(os.path.join(folder, "graph.ttl"), "w", encoding="utf-8") as graph:
            for *texts, line in read_table(folder, "claims"):
                values = zip(COLUMNS, (*map(json.dumps, texts), line), strict=True)
                graph.write(f"<c:{texts[0]}> {'; '.join(f'<p:{key}> {value}' for key, value in values)} .\n")
            graph.writelines(
                f"<c:{a}> <p:depends> <c:{b}> .\n" for a, b in read_table(folder, "dependencies")
            )
        store = pyoxigraph.Store(os.path.join(folder, "oxigraph"))
        store.bulk_load(path=graph.name)
        store.flush()
        store.optimize()

    def __init__(self, folder):
        import pyoxigraph

        self._store = pyoxigraph.Store.read_only(os.path.join(folder, "oxigraph"))

    def dependents(self, claim):
        solutions = self._store.query(
            f"SELECT {' '.join(f'?{key}' for key in COLUMNS)}"
            f" {{ {{ ?d <p:depends>+ <c:{claim}> FILTER(?d != <c:{claim}>) }}"
            f" {self.JOIN} {{ ?d {'; '.join(f'<p:{key}> ?{key}' for key in COLUMNS)} }} }}"
        )
        return [(a.value, b.value, c.value, d.value, e.value, int(n.value)) for a, b, c, d, e, n in solutions]


class OxigraphInMemory(Oxigraph):
    JOIN = ""

    def __init__(self, folder):
        import pyoxigraph

        self._store = pyoxigraph.Store()
        self._store.bulk_load(path=os.path.join(folder, "graph.ttl"))


class Networkx:
    def __init__(self, folder):
        import networkx

        self._chains = networkx.single_source_shortest_path
        self._rows = {row[0]: (*row[:-1], int(row[-1])) for row in read_table(folder, "claims")}
        self._graph = networkx.DiGraph((b, a) for a, b in read_table(folder, "dependencies"))

    def dependents(self, claim):
        chains = self._chains(self._graph, claim)
        rows = [(*self._rows[id], len(chain) - 1, chain[-2]) for id, chain in chains.items() if id != claim]
        return sorted(rows, key=lambda row: (row[6], row[5]))


PEERS = {
    "ladybug": Ladybug,
    "ladybug without `via`": LadybugWithoutVia,
    "pyoxigraph": Oxigraph,
    "pyoxigraph in memory": OxigraphInMemory,
    "networkx": Networkx,
}

if __name__ == "__main__":
    name, folder, claim = sys.argv[1:]
    print(json.dumps(PEERS[name](folder).dependents(claim)))
