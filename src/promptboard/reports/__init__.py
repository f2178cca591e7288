"""Views of a result: the terminal, a web page, a spreadsheet, JUnit XML and Markdown."""
