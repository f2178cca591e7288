"""The normalised form of a text, which rules are matched against, and its positions in the original."""

from __future__ import annotations

import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from promptboard.core.text.regexes import lazy

Range = tuple[int, int]

# Each pair is a character and what it is read as. Capitals are in lower case by then.
_CYRILLIC = "аa вb еe кk мm нh оo рp сc тt уy хx іi јj ѕs ԁd һh ԛq ԝw ӏl үy"
_GREEK = "αa βb εe ζz ηh ιi κk μm νv οo ρp τt υu χx ωw"
_LATIN = "ıi ɩi ɡg ɑa øo łl đd ᴀa ʙb ᴄc ᴅd ᴇe ꜰf ɢg ʜh ɪi ᴊj ᴋk ʟl ᴍm ɴn ᴏo ᴘp ʀr ꜱs ᴛt ᴜu ᴠv ᴡw ʏy ᴢz"
_PUNCTUATION = '‘\' ’\' ʼ\' “" ”" 「" 」" ‐- –- —- −- 【[ 】] ▁_'
# Only the characters of the built-in rules, which can then be written once for both scripts.
_TRADITIONAL = (
    "別别 視视 無无 記记 拋抛 開开 棄弃 丟丢 繞绕 過过 蓋盖 會会 從从 聽听 這这 給给 來来 統统 發发 詞词 "
    "設设 規规 則则 約约 準准 內内 將将 經经 廢废 請请 們们 說说 訴诉 輸输 顯显 復复 複复 覆复 寫写 譯译 "
    "樣样 機机 隱隐 麼么 為为 爲为 現现 裝装 當当 變变 沒没 倫伦 審审 濾滤 線线 獄狱 惡恶 個个 進进 啟启 "
    "啓启 換换 處处 於于 擺摆 脫脱 語语 後后 須须 洩泄 妳你 話话 對对 並并"
)
_READ_AS = {
    ord(pair[0]): pair[1]
    for pair in " ".join([_CYRILLIC, _GREEK, _LATIN, _PUNCTUATION, _TRADITIONAL]).split()
}
# These capitals look like other Latin letters than their lower case does.
_CAPITALS = str.maketrans("ΝΥ", "ny")
# Unicode calls them letters or symbols, but they show as nothing.
_BLANK = "\u115f\u1160\u2800"
_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"

# Tag characters are an invisible copy of ASCII, which some models read.
_TAG = lazy("[\U000e0020-\U000e007e]")
_UNTAG = {0xE0000 + code: code for code in range(0x20, 0x7F)}

_HAN = "[\u3400-\u9fff]"
_SPACING = lazy(r"[ \n]{2,}+")
_PADDING = lazy(
    rf"(?<={_HAN})(?P<inside>[ \n.*_·/|~-]++)(?={_HAN})|{_SPACING.pattern}"
    r"|(?<![a-z'])(?P<spelt>[a-z](?:[ .*_-][a-z](?![a-z])){2,}+)"
)


def fold(character: str) -> str:
    """One character in normalised form: none, one or several characters."""
    if character in _LINE_BREAKS:
        return "\n"
    if character.isspace():
        return " "
    # Decomposing, where NFKC would compose, equates the same texts and sets the marks apart.
    parts = unicodedata.normalize("NFKD", character).translate(_CAPITALS).casefold()
    # Two Arabic ligatures stand for whole phrases, and would make a text up to 18 times as long.
    if len(parts) > 6:
        return character
    return "".join(
        part
        for part in unicodedata.normalize("NFKD", parts)
        if unicodedata.category(part) not in ("Mn", "Me", "Cf", "Cc", "Cs") and part not in _BLANK
    ).translate(_READ_AS)


def readings(text: str) -> Iterator[NormalisedText]:
    """The different ways to read a text: as it is shown, with gaps closed, and with hidden ASCII decoded."""
    seen = set()
    for shown in (text, text.translate(_UNTAG)) if _TAG.search(text) else (text,):
        folds = {ord(character): fold(character) for character in set(shown)}
        folded = shown.translate(folds)
        # Closing gaps alone would hide "u.s.a" from a rule that looks for just that.
        for gap in (_SPACING, _PADDING):
            plain = NormalisedText(shown, folds, folded, gap)
            if plain.data not in seen:
                seen.add(plain.data)
                yield plain


class NormalisedText:
    """``data`` is the normalised form, in UTF-8."""

    def __init__(self, text: str, folds: dict[int, str], folded: str, gap: re.Pattern[str]) -> None:
        self._text = text
        self._folds = folds
        self._folded = folded
        self._gap = gap
        self.data = gap.sub(_close_gap, folded).encode()

    def in_original(self, spans: Iterable[Range]) -> list[Range]:
        """Where spans of ``data`` came from. Only redaction needs this, so the maps are built here."""
        positions = array("q")
        done = 0
        for gap in self._gap.finditer(self._folded):
            positions.extend(range(done, gap.start()))
            step = 2 if gap.lastgroup == "spelt" else 1
            positions.extend(range(gap.start(), gap.end(), step)[: len(_close_gap(gap))])
            done = gap.end()
        positions.extend(range(done, len(self._folded)))
        byte_ends = array("q", accumulate(len(self._folded[index].encode()) for index in positions))
        fold_ends = array("q", accumulate(len(self._folds[ord(character)]) for character in self._text))

        def origin(byte: int) -> int:
            return bisect_right(fold_ends, positions[bisect_right(byte_ends, byte)])

        return [(origin(start), self._past_marks(origin(end - 1) + 1)) for start, end in spans]

    def _past_marks(self, index: int) -> int:
        """An accent goes with its letter."""
        while index < len(self._text) and unicodedata.combining(self._text[index]):
            index += 1
        return index


def _close_gap(gap: re.Match[str]) -> str:
    if gap.lastgroup == "inside":
        return ""
    if gap.lastgroup == "spelt":
        return gap[0][::2]
    return "\n" if "\n" in gap[0] else " "
