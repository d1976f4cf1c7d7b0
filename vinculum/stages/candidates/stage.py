"""Stage 2: look each distinct name up."""

from vinculum.kb.entries import Basis
from vinculum.kb.knowledge import Knowledge
from vinculum.names import tidy
from vinculum.records import Mention, Name, Story
from vinculum.settings import Settings
from vinculum.stages.candidates.localities import offer_local_bearers
from vinculum.stages.candidates.symbols import exchange_before, look_up_bare_symbol, look_up_ticker
from vinculum.stages.candidates.towns import place_towns
from vinculum.stages.candidates.variants import look_up
from vinculum.visible import visible_names


class CandidatesStage:
    def __init__(self, knowledge: Knowledge, settings: Settings) -> None:
        self._knowledge = knowledge

    def __call__(self, stories: list[Story]) -> list[Story]:
        for story in stories:
            numbers: dict[tuple[str, str | None], int] = {}
            story.names = []
            seen = visible_names(story.text, [(mention.start, mention.end) for mention in story.mentions])
            for mention, text in zip(story.mentions, map(tidy, seen), strict=True):
                exchange = exchange_before(story.text, mention) if mention.role == "ticker" else None
                mention.name = numbers.setdefault((text, exchange), len(numbers))
                if mention.name == len(story.names):
                    story.names.append(self._look_up(story, mention, text, exchange))
            place_towns(story, self._knowledge)
            offer_local_bearers(story, self._knowledge)
        return stories

    def _look_up(self, story: Story, mention: Mention, text: str, exchange: str | None) -> Name:
        if exchange is not None:
            return look_up_ticker(self._knowledge, text, exchange)
        name = look_up(self._knowledge, text, mention.label)
        is_unknown = all(each.sources & Basis.LONGER for each in name.candidates)
        return (look_up_bare_symbol(self._knowledge, text, story.text, mention) if is_unknown else None) or name
