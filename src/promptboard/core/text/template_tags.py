"""The tags of a Jinja template, for code that needs only the text around them."""

import re

# A template's variable or block, or a hole in what a function sends.
TEMPLATE_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
