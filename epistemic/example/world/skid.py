"""One repair: ice carries you one cell further."""

MAP = ["########", "#.~.~~.#", "#.####~#", "#.#E~~.#", "########"]
ACTIONS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def ground(screen: list[str]) -> list[int]:
    return list(divmod("".join(screen).index("@"), 8))


def render(at: list[int]) -> list[str]:
    return [line[: at[1]] + "@" + line[at[1] + 1 :] if row == at[0] else line for row, line in enumerate(MAP)]


def is_goal(at: list[int]) -> bool:
    return MAP[at[0]][at[1]] == "E"


def step(at: list[int], action: str) -> list[int]:
    (row, column), (down, right) = at, ACTIONS[action]
    for _ in range(2):
        if MAP[row + down][column + right] != "#":
            row, column = row + down, column + right
        if MAP[row][column] != "~":
            break
    return [row, column]
