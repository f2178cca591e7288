"""YAML for people to read and edit."""

from __future__ import annotations

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from promptboard.core.i18n import TranslatableText


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        if re.search("[\r\x85\u2028\u2029]", text):
            return self.represent_scalar("tag:yaml.org,2002:str", text, style='"')
        # A block can't always hold white space at its ends.
        style = None if "\n" not in text else "|" if text.removesuffix("\n") == text.strip() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(
    TranslatableText, lambda representer, text: representer.represent_data(str(text))
)


def yaml_text(data: Any) -> str:
    yaml, stream = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer, yaml.default_flow_style, yaml.width = _Representer, False, 10**9
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(data, stream)
    return stream.getvalue()
