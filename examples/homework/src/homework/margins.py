"""Running headers, footers and page numbers."""

import re

PAGE = re.compile(r"第 ?\d+ ?页.{0,12}|Page \d+( of \d+)?|[-– ]*\d+[-– ]*")


def strip_margins(pages: list[str]) -> list[str]:
    kept = []
    for page in pages:
        lines = [line.strip() for line in page.split("\n") if line.strip()]
        kept.append("\n".join(lines[:-1] if lines and PAGE.fullmatch(lines[-1]) else lines))
    return kept
