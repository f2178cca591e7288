"""Reads a PDF as it is printed: glyphs, then formulas, then lines, and crops of the page."""
