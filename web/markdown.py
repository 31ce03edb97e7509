"""A model's Markdown as HTML that only lays text out, and loses nothing that a rater must judge."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

# No HTML, images or links. No entities, which could spell a masked name. No quotes: ">38 °C" needs its sign.
_RULES = "backticks emphasis escape fence heading hr list newline table".split()
_STAR_IN_A_FIGURE = re.compile(r"\*\d|(?<=[A-Za-z0-9])\*[A-Za-z]")
# Bold cannot end between a mark and a letter, or begin the other way round, yet Chinese has no spaces:
# "**注意：**请". The parser takes a word joiner for a letter.
_BOLD_AT_A_MARK = re.compile(r"(?<=[^\w\s*\\])(?=\*\*\w)|(?<=\w\*\*)(?=[^\w\s*])")
# Whatever else follows an opening fence, the parser would hide.
_LANGUAGE = re.compile(r" ?[a-z]* ?")
_PLUS_BULLET = re.compile(r"^[ \t]*\+ ", re.MULTILINE)
_JOINER = "\N{WORD JOINER}"


def _keep_star(state: StateInline, silent: bool) -> bool:
    """As emphasis, the stars of 5*10^9/L and mg*kg*day would vanish."""
    if not _STAR_IN_A_FIGURE.match(state.src, state.pos):
        return False
    if not silent:
        state.pending += "*"
    state.pos += 1
    return True


_PARSER = MarkdownIt("zero", {"breaks": True}).enable(_RULES)
_PARSER.inline.ruler.before("emphasis", "star_in_a_figure", _keep_star)


def render_markdown(text: str) -> Markup:
    tokens = _PARSER.parse(_BOLD_AT_A_MARK.sub(_JOINER, text))
    # The parser drops a table's cells that have no heading, and lists that are nested very deep.
    kept = "".join(token.info + token.content for token in tokens)
    after_fence = any(token.type == "fence" and not _LANGUAGE.fullmatch(token.info) for token in tokens)
    if after_fence or _substance(kept) != _substance(text):
        return Markup('<p class="text">{}</p>').format(text)
    for token in tokens:
        # The site's policy refuses inline styles, which is how columns are aligned.
        token.attrs.pop("style", None)
        # The page has its own headings, which these go under.
        if token.type.startswith("heading"):
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
        # A browser would count on, though a response may refer to its own numbers.
        elif token.type == "list_item_open" and token.info:
            token.attrs["value"] = token.info
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}).replace(_JOINER, ""))


def _substance(text: str) -> str:
    return re.sub(r"[^\w+↑↓±]+|_", "", _PLUS_BULLET.sub("", text))
