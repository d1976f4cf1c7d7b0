"""What the last stage has to decide, and the options for each decision."""

from itertools import accumulate

import numpy as np
from msgspec import Struct

from vinculum.kb.entries import Basis
from vinculum.kb.knowledge import Knowledge
from vinculum.models.arrays import Rows, Runs
from vinculum.names import fold
from vinculum.records import Candidate, Mention, MentionCluster, Name, Story

MAX_OPTIONS = 12
_PASSED_ALONG = 2
_USERS = Basis.OWN | Basis.PINNED


class Option(Struct, gc=False):
    candidate: Candidate
    # The name that it is a candidate for.
    name: str
    # False for an option that only another name of the cluster brought.
    is_direct: bool = True
    # Its prior under a shorter name in the cluster, and under a longer name that the cluster may be short for.
    via_shorter: float = 0.0
    via_longer: float = 0.0


class Question(Struct, gc=False):
    """What some mentions mean: a whole cluster, or one mention of a name that may change its meaning."""

    # Indexes into the batch: its story, its cluster, and the mention that stands for it.
    story: int
    cluster: int
    head: int
    name: Name
    # Where its options start in `Questions.options`, and how many there are.
    first_option: int
    option_count: int
    # The user's pins and entities, which are no options, each with the name that brought it.
    users: list[tuple[Candidate, Name]]


class Questions:
    """The questions of a batch. A row is one option of one question."""

    def __init__(self, stories: list[Story], knowledge: Knowledge) -> None:
        self.stories = stories
        self._knowledge, self._has_rules = knowledge, knowledge.overlay.has_rules
        self.mentions: list[Mention] = [mention for story in stories for mention in story.mentions]
        self.all: list[Question] = []
        # Questions about one name share their options.
        self.options: list[Option] = []
        self._options_of_name: dict[int, int] = {}
        self._scores: list[float] = []
        # For each mention, its question or -1. For each cluster, its mentions.
        self.question_of = [-1] * len(self.mentions)
        self.clusters: list[list[int]] = []
        self.first_mentions = [0, *accumulate(len(story.mentions) for story in stories)]
        for number, story in enumerate(stories):
            for cluster in story.clusters:
                self._ask(number, cluster)

        table = [(each.story, each.cluster, each.head, each.first_option, each.option_count) for each in self.all]
        self.story, self.cluster, self.head, firsts, counts = np.array(table, np.intp).reshape(-1, 5).T
        self.rows = Runs(counts)
        self.option_of_row: Rows = self.rows.counting_from(firsts)
        # For each row, p(e|m) after the types stage.
        self.typed = np.array(self._scores, np.float32)

    def _ask(self, number: int, cluster: MentionCluster) -> None:
        story, members, shift = self.stories[number], cluster.mentions, self.first_mentions[number]
        head = story.mentions[cluster.representative]
        names = {story.mentions[index].name for index in members}
        # A person stays one person, but "Liverpool" may be the club and then the city.
        is_one_name = len(names) == 1 or len({fold(story.names[each].text) for each in names}) == 1
        is_split = is_one_name and head.label != "PER"
        others = [] if is_one_name else _other_names(story, cluster)
        for index in members if is_split else [cluster.representative]:
            mention = story.mentions[index]
            name = story.names[mention.name]
            if others or cluster.longer_names or mention.role or self._has_rules or _has_users(name):
                first, count, users = self._gather(story, index, others, cluster.longer_names)
            else:
                first, count, users = self._shared(name), len(name.candidates), []
                self._scores += story.typed[index]
            if count or users:
                for answered in [index] if is_split else members:
                    self.question_of[shift + answered] = len(self.all)
                self.all.append(Question(number, len(self.clusters), shift + index, name, first, count, users))
        self.clusters.append([shift + index for index in members])

    def _shared(self, name: Name) -> int:
        first = self._options_of_name.setdefault(id(name), len(self.options))
        if first == len(self.options):
            self.options += [Option(each, name.text) for each in name.candidates]
        return first

    def _gather(
        self, story: Story, index: int, shorter: list[int], longer: list[int]
    ) -> tuple[int, int, list[tuple[Candidate, Name]]]:
        """The head's candidates, and those that coreference passes along."""
        head = story.mentions[index]
        name = story.names[head.name]
        options = {each.key: Option(each, name.text) for each in name.candidates if not each.sources & _USERS}
        users = [(each, name) for each in name.candidates if each.sources & _USERS]
        # A known full name means what it says: "Seattle Sounders" is never the city, whatever "Seattle" may be.
        is_known = bool(options)
        # A stranger's surname must not bring a famous namesake with it.
        for other in [*longer, *(shorter if is_known or head.label != "PER" else ())]:
            other_name = story.names[other]
            may_add = other in longer or not is_known or other_name.text.isupper()
            if head.label != "PER":
                users += [(each, other_name) for each in other_name.candidates if each.sources & Basis.OWN]
            for candidate in [each for each in other_name.candidates if not each.sources & Basis.OWN][:_PASSED_ALONG]:
                if candidate.key in options or (may_add and len(options) < MAX_OPTIONS):
                    option = options.setdefault(candidate.key, Option(candidate, other_name.text, is_direct=False))
                    if other in longer:
                        option.via_longer = max(option.via_longer, candidate.prior)
                    else:
                        option.via_shorter = max(option.via_shorter, candidate.prior)

        def is_allowed(candidate: Candidate) -> bool:
            is_misplaced = head.role == "dateline" and bool(candidate.types) and "/location" not in candidate.types
            return not is_misplaced and not self._knowledge.blocks(name.text, candidate.key)

        kept = [option for option in options.values() if is_allowed(option.candidate)]
        scores = {each.key: score for each, score in zip(name.candidates, story.typed[index], strict=True)}
        self._scores += [scores.get(option.candidate.key, 0.0) for option in kept]
        self.options += kept
        users = [(each, its) for each, its in users if each.sources & Basis.PINNED or is_allowed(each)]
        return len(self.options) - len(kept), len(kept), users


def _other_names(story: Story, cluster: MentionCluster) -> list[int]:
    """A ticker means the name beside it, and brings nothing of its own: two exchanges may use one symbol."""
    mentions, head = (story.mentions[index] for index in cluster.mentions), story.mentions[cluster.representative]
    return list(dict.fromkeys(each.name for each in mentions if each.name != head.name and each.role != "ticker"))


def _has_users(name: Name) -> bool:
    """The user's entities and pins come first. An earlier stage may know of some that this one does not."""
    return bool(name.candidates and name.candidates[0].sources & _USERS)
