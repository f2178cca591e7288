"""A stand-in for a translation."""

import gettext
import re
from string import Formatter


class PseudoTranslation(gettext.NullTranslations):
    """Turns every word of a message into 字, and keeps its fields."""

    def gettext(self, message):
        return "".join(
            re.sub("[A-Za-z]+", "字", literal) + ("" if field is None else f"{{{field}:{spec}}}")
            for literal, field, spec, _ in Formatter().parse(message)
        )

    def ngettext(self, singular, plural, count):
        return self.gettext(plural)
