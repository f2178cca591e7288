"""Views of a result: for the terminal, as a web page and as a spreadsheet."""
