"""Fits text into a line, or into a number of characters."""


def one_line(text: str | None) -> str:
    return " ".join(text.split()) if text else ""


def shortened(text: str, most: int, *, at_word: bool = False) -> str:
    """At most this many characters, the last of them `…` if any were cut.

    `at_word` cuts between words, if there is a space in the last third.
    """
    if len(text) <= most:
        return text
    space = text.rfind(" ", most * 2 // 3, most) if at_word else -1
    kept = text[: space if space > 0 else max(most - 1, 0)]
    return f"{kept.rstrip(' ,;:—-(') if at_word else kept}…"
