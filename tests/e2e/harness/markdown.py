"""Reads the manual's pages."""

import re
from pathlib import Path

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def local_links(page: Path) -> list[str]:
    prose = re.sub(r"`[^`]+`", "code", FENCE.sub("", page.read_text()))
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose)


def broken_links(page: Path) -> list[str]:
    broken = []
    for link in local_links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken
