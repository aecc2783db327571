"""Small ARAs, written out from the few fields that a test is about."""

import yaml

CLAIMS, TREE = "logic/claims.md", "trace/exploration_tree.yaml"


def claim(id, title="A claim", status="supported", on="", **fields):
    labels = {"Status": status, "Dependencies": f"[{on}]"} | {
        name.replace("_", " ").capitalize(): value for name, value in fields.items()
    }
    return f"## {id}: {title}\n" + "".join(f"- **{label}**: {value}\n" for label, value in labels.items())


def node(id, type="experiment", title="A step", **fields):
    return {"id": id, "type": type, "title": title} | fields


def ara(claims=(), nodes=(), **records):
    files = {CLAIMS: "\n".join(claims), TREE: yaml.safe_dump({"tree": list(nodes)}, allow_unicode=True)}
    for name, fields in records.items():
        day = f"2026-01-{name.removeprefix('day'):0>2}"
        files[f"trace/sessions/{day}_001.yaml"] = yaml.safe_dump({"session": {"date": day}} | fields)
    return files


def by_id(answer):
    return {row["id"]: row for row in answer}
