"""The real thing: an environment. `@` is you, `~` is ice, and `E` is the exit."""

from epistemic.world import Step

WIDTH = 8
FLOOR = "#########.~.~~.##.####~##.#E~~.#########"
STRIDES = {"up": -WIDTH, "down": WIDTH, "left": -1, "right": 1}


class Rink:
    def reset(self) -> list[str]:
        self.cell = WIDTH + 1
        return self.screen()

    def step(self, action: str) -> Step:
        sliding = True
        while sliding and FLOOR[self.cell + STRIDES[action]] != "#":
            self.cell += STRIDES[action]
            sliding = FLOOR[self.cell] == "~"
        won = FLOOR[self.cell] == "E"
        return Step(self.screen(), won=won, over=won)

    def screen(self) -> list[str]:
        cells = FLOOR[: self.cell] + "@" + FLOOR[self.cell + 1 :]
        return [cells[start : start + WIDTH] for start in range(0, len(cells), WIDTH)]
