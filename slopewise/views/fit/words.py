"""The Fit view's panel of sentences."""

from slopewise.explain.phrases import Sentence, Stressed
from slopewise.explain.words import effect_sentences, general_sentences
from slopewise.views.kit.blocks import Card, Later, Text, card_with_id
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import join, strong


@card_with_id("words")
def words_card(context: Context) -> Card:
    fit = context.fit
    sentences = context.remember("words", lambda: [*effect_sentences(fit), *general_sentences(fit)], size=0)
    return Card(WORDS.title, [Text(_marked_up(sentence)) for sentence in sentences], width=WORDS.width, id="words")


def _marked_up(sentence: Sentence) -> str:
    return join(*(strong(part) if isinstance(part, Stressed) else part for part in sentence))


WORDS = Later(words_card, "In words", 5)
