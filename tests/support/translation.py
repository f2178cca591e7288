"""A stand-in for a translation, after which any English word on a page is one that was never marked."""

import gettext
import re
from contextlib import contextmanager
from unittest.mock import patch

MARK = "译"


class PseudoTranslation(gettext.NullTranslations):
    """Turns every word of a message into the mark, and keeps its fields and tags."""

    def gettext(self, message):
        return re.sub(
            r"({{|}}|{[^}]*}|</?(?:code|kbd|b|a)\b[^>]*>)|[A-Za-z]+", lambda m: m[1] or MARK, message
        )

    def ngettext(self, singular, plural, count):
        return self.gettext(plural)

    def pgettext(self, context, message):
        return self.gettext(message)


@contextmanager
def pseudo_chinese():
    """Chinese is the stand-in. It doesn't choose the language."""
    with patch("promptboard.core.catalog.load_catalog", lambda language: PseudoTranslation()):
        yield


def english_words(text):
    return set(re.findall("[A-Za-z]{2,}", text))
