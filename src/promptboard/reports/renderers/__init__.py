"""One module for each format, with a function ``render(blocks)``. None of them knows a result's type."""
