"""Users' text into Markdown, and back."""

import re
import string

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
# Quarto runs a word that holds this id of its own as an encoded shortcode, however it is escaped.
# An empty comment splits the word, and prints nothing.
_SHORTCODE_MARK = r"b58fc729\-"
_SPLIT_MARK = r"b58fc729<!---->\-"


def escape_markdown(text: str) -> str:
    """Text that Markdown, Quarto and GitHub all print as typed."""
    escaped = _PUNCTUATION.sub(r"\\\g<0>", re.sub(r"[ \t\r\n]+", " ", text))
    return escaped.replace(_SHORTCODE_MARK, _SPLIT_MARK)


def unescape_markdown(markdown: str) -> str:
    return re.sub(r"\\(.)", r"\1", markdown.replace(_SPLIT_MARK, _SHORTCODE_MARK))
