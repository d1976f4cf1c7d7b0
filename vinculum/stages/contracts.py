"""What each stage needs of a story, and what it adds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from vinculum.errors import DocumentError
from vinculum.records import Event, Story


class Stage(Protocol):
    """One step of linking.

    Its class takes `settings`, and also `knowledge` if its contract says that it reads that. It is pure: a result
    depends on the story and on those two, and never on the other stories of a batch, or on earlier ones.
    """

    def __call__(self, stories: list[Story]) -> Sequence[Story | Event]:
        """Fill in the fields that the contract adds, and return the stories in order. The last stage returns events.

        A DocumentError means that one of the stories is at fault. Running each again alone shows which.
        """


class Contract(NamedTuple):
    # As "module:class". It is imported on demand, so that a worker holds only its own models.
    implementation: str
    # Fields of Story.
    needs: tuple[str, ...]
    adds: tuple[str, ...]
    reads_knowledge: bool
    runs_models: bool
    # Of `names` and `typed`, those that it never changes. Its worker passes them on as they came, which is quicker.
    leaves: tuple[str, ...] = ()


CONTRACTS = {
    "mentions": Contract(
        "vinculum.stages.mentions.stage:MentionsStage",
        needs=(),
        adds=("language", "mentions"),
        reads_knowledge=True,
        runs_models=True,
    ),
    "candidates": Contract(
        "vinculum.stages.candidates.stage:CandidatesStage",
        needs=("mentions",),
        adds=("names",),
        reads_knowledge=True,
        runs_models=False,
    ),
    "types": Contract(
        "vinculum.stages.types.stage:TypesStage",
        needs=("mentions", "names"),
        adds=("typed",),
        reads_knowledge=False,
        runs_models=True,
        leaves=("names",),
    ),
    "coref": Contract(
        "vinculum.stages.coref:CorefStage",
        needs=("mentions", "names", "typed"),
        adds=("clusters",),
        reads_knowledge=False,
        runs_models=False,
        leaves=("names", "typed"),
    ),
    "coherence": Contract(
        "vinculum.stages.coherence.stage:CoherenceStage",
        needs=("mentions", "names", "typed", "clusters"),
        adds=(),
        reads_knowledge=True,
        runs_models=True,
        leaves=("names", "typed"),
    ),
}
STAGES = tuple(CONTRACTS)

_ADDED_BY = {field: name for name, contract in CONTRACTS.items() for field in contract.adds}
# A message leaves out an empty list, so a missing field shows only in not covering the mentions.
_COVERS_MENTIONS: dict[str, Callable[[Story], bool]] = {
    "names": lambda story: all(0 <= mention.name < len(story.names) for mention in story.mentions),
    "typed": lambda story: len(story.typed) == len(story.mentions),
    "clusters": lambda story: sum(len(cluster.mentions) for cluster in story.clusters) == len(story.mentions),
}


def check_needs(stage: str, story: Story) -> None:
    for field in CONTRACTS[stage].needs:
        covers = _COVERS_MENTIONS.get(field)
        if _ADDED_BY[field] not in story.stamps or (covers and not covers(story)):
            raise DocumentError(f"the {stage} stage needs the story's {field}, which the {_ADDED_BY[field]} stage adds")
