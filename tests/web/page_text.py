"""Reads the parts of a page from its HTML."""

import html
import json
import re


def cards(page):
    return re.findall(r'<a class="card [^>]*data-key="([^"]*)"', page)


def steps(page):
    return re.findall(r'<a class="step [^>]*data-key="([^"]*)"', page)


def lit(page):
    return json.loads(re.search(r"data-lit='(.*?)'", page)[1])


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def panel(page):
    return words(page.partition("<aside")[2])


def stage(page):
    return words("<main" + page.partition("<main")[2].partition("</main>")[0])


def listed_marks(page):
    """The symbol beside each entry that the panel lists."""
    return dict(re.findall(r'class="line-to"[^>]*data-key="([^"]*)"[^>]*><svg class="mark (\w+)', page))


def chain(length):
    return "".join(
        f"## C{n}: Step {n}\n- **Status**: supported\n- **Dependencies**: [{f'C{n - 1}' * (n > 1)}]\n\n"
        for n in range(1, length + 1)
    )
