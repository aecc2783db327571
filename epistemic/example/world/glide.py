"""Another repair: ice carries you to where it ends."""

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
    while MAP[row + down][column + right] != "#":
        row, column = row + down, column + right
        if MAP[row][column] != "~":
            break
    return [row, column]


def is_over(at: list[int]) -> bool:
    return is_goal(at)


def claims_at_risk(at: list[int], action: str) -> list[str]:
    down, right = ACTIONS[action]
    return ["C02"] if MAP[at[0] + down][at[1] + right] == "~" else []
