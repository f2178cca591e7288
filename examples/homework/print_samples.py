"""Prints the sample papers' text to PDF with Chromium. Run it after changing that text."""

import html
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

SAMPLE = Path(__file__).parent / "src" / "homework" / "sample"
MARGINS = {
    "en": ("Riverside School · Autumn term", "Mathematics department", "Page {} of {}"),
    "zh": ("滨河中学 · 秋季学期", "数学教研组", "第 {} 页 共 {} 页"),
}
FONT = "font-family: 'DejaVu Serif', 'Noto Serif CJK SC'"
STYLE = f"""
    body {{ {FONT}; font-size: 12pt; line-height: 1.7 }}
    h1 {{ font-size: 18pt; font-weight: normal }}
    div {{ height: 90mm }}
    div:nth-of-type(2n + 3) {{ break-before: page }}
"""


def margin(*parts: str) -> str:
    style = f"{FONT}; font-size: 9pt; width: 100%; margin: 6mm 22mm; display: flex; gap: 10mm"
    return f'<div style="{style}">{"".join(f"<span>{part}</span>" for part in parts)}</div>'


with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    for language, (header, footer, numbering) in MARGINS.items():
        text = html.escape((SAMPLE / f"paper.{language}.txt").read_text("utf-8"))
        opening, *questions = text.split("\n\n")
        title, note = opening.splitlines()
        body = f"<h1>{title}</h1><p>{note}</p>" + "".join(f"<div>{each}</div>" for each in questions)
        page.set_content(f"<html lang={language}><title>{title}</title><style>{STYLE}</style>{body}")
        number = numbering.format('<span class="pageNumber"></span>', '<span class="totalPages"></span>')
        page.pdf(
            path=SAMPLE / f"paper.{language}.pdf",
            format="A4",
            margin={"top": "28mm", "bottom": "28mm", "left": "22mm", "right": "22mm"},
            display_header_footer=True,
            header_template=margin(header),
            footer_template=margin(footer, number),
        )
