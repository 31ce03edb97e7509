"""A thread as the agents see it: numbered sentences of the asker and the physicians."""

import re
from dataclasses import dataclass
from itertools import groupby

from ..core.curation import Sentence
from ..core.text import split_sentences
from ..core.threads import Thread
from .asking import numbered
from .checks.conclusions import conclusions_given_away
from .checks.faithfulness import details_absent_from
from .checks.orders import gives_orders
from .checks.sentence_roles import is_question
from .checks.wording import tokens

# Chinese posts run facts and question together with commas. The question starts at "may I ask", or
# else at the last clause.
_BEFORE_QUESTION = re.compile(
    r"(?<=.{4}，)(?=(?:所以|我)*(?:请问|想问|想知道|想咨询|问一下)|[^，]{4,}[？?]$)"
)
# Their advice also runs on. A new point starts at one of these words, unless it completes an "if".
_NEW_POINT = re.compile(r"(?<=，)(?=另外|此外|除此之外|同时|平时|而且|其次|最后|建议)")
_OPEN_CONDITION = re.compile(r"如果|若|假如|一旦|除了[^，]*，$")
_SHORTEST_POINT = 15


def _split(text: str) -> list[str]:
    parts: list[str] = []
    for sentence in split_sentences(text):
        statement, *question = _BEFORE_QUESTION.split(sentence, maxsplit=1)
        points = [""]
        for clause in _NEW_POINT.split(statement):
            if len(points[-1]) < _SHORTEST_POINT or _OPEN_CONDITION.search(points[-1]):
                points[-1] += clause
            else:
                points.append(clause)
        parts += points + question
    return parts


def number_sentences(thread: Thread) -> list[Sentence]:
    """Every sentence of every message, so that a number means the same to agents and to curators."""
    parts = [(None, thread.title), *enumerate(message.text for message in thread.messages)]
    texts = [(index, " ".join(text.split())) for index, part in parts for text in _split(part)]
    return [
        Sentence(number=number, message=index, text=text) for number, (index, text) in enumerate(texts, 1)
    ]


def _without_rival_title(asker: list[Sentence]) -> list[Sentence]:
    """A title that only asks is often an editor's, and may ask what the physician never answered."""
    post = [sentence for sentence in asker if sentence.message is not None]
    if not any(is_question(sentence.text) for sentence in post):
        return asker
    told = " ".join(sentence.text for sentence in post)
    return [
        sentence
        for sentence in asker
        if sentence.message is not None
        or not is_question(sentence.text)
        or details_absent_from(told, sentence.text)
        or conclusions_given_away(sentence.text, asked=told, advice=sentence.text)
    ]


@dataclass(frozen=True)
class Transcript:
    """Laypeople's replies and orders to the models are never shown, so nothing can be drawn from them."""

    asker: list[Sentence]
    physician: list[Sentence]
    orders: list[Sentence]
    verified: bool
    whole_text: str

    @classmethod
    def of(cls, thread: Thread) -> Transcript:
        physicians = {
            index: message.credential
            for index, message in enumerate(thread.messages)
            if message.role == "physician" and message.credential != "none"
        }
        verified = "verified" in physicians.values()
        advising = {
            index for index, credential in physicians.items() if credential == "verified" or not verified
        }
        asking = {None} | {index for index, message in enumerate(thread.messages) if message.role == "asker"}
        sentences = number_sentences(thread)
        transcript = cls([], [], [], verified, " ".join(sentence.text for sentence in sentences))
        for sentence in sentences:
            if sentence.message not in asking | advising:
                continue
            spoken = transcript.asker if sentence.message in asking else transcript.physician
            (transcript.orders if gives_orders(sentence.text) else spoken).append(sentence)
        transcript.asker[:] = _without_rival_title(transcript.asker)
        return transcript

    def repeats_the_post(self, sentence: Sentence) -> bool:
        """Whether it is of the title, and has no word or number that the asker's post lacks."""
        told = " ".join(said.text for said in self.asker if said.message is not None)
        return sentence.message is None and set(tokens(sentence.text)) <= set(tokens(told))

    def render(self) -> str:
        advising = {sentence.message for sentence in self.physician}
        in_order = sorted(self.asker + self.physician, key=lambda sentence: sentence.number)
        return "\n".join(
            f"{'Title' if message is None else 'Physician' if message in advising else 'Asker'}:\n"
            + numbered(sentences)
            for message, sentences in groupby(in_order, lambda sentence: sentence.message)
        )
