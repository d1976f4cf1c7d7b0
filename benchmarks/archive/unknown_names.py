"""How well `unknown_id` follows a name across stories: B-cubed F1 on a gold set whose entities are all hidden.

python -m benchmarks.archive.unknown_names --data DIR --kb DIR
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from vinculum import Document, Linker
from vinculum.archive import Archive, NotInArchiveError
from vinculum.kb.updates import Block
from vinculum.names import fold
from vinculum.records import Event


def b_cubed(gold: Sequence[Hashable], found: Sequence[Hashable]) -> tuple[float, float, float]:
    """Precision, recall and F1, averaged over mentions (Bagga and Baldwin, 1998)."""
    both, golds, founds = Counter(zip(gold, found, strict=True)), Counter(gold), Counter(found)
    precision = sum(count * count / founds[cluster] for (_, cluster), count in both.items()) / len(gold)
    recall = sum(count * count / golds[entity] for (entity, _), count in both.items()) / len(gold)
    return precision, recall, 2 * precision * recall / (precision + recall)


def as_archived(events: list[Event], ids: list[str]) -> list[str]:
    """The entity under which the archive counts each of these ids."""
    counted_as = {}
    with tempfile.TemporaryDirectory() as scratch, Archive(Path(scratch) / "archive.sqlite") as archive:
        archive.store(events)
        for key in set(ids):
            # A name that is only ever a byline or a credit is not counted at all.
            with suppress(NotInArchiveError):
                counted_as[key] = archive.entity(key).entity_id
    return [counted_as.get(key, key) for key in ids]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the data folder, with eval/")
    parser.add_argument("--kb", type=Path, required=True)
    arguments = parser.parse_args()

    stories = msgspec.json.Decoder().decode_lines((arguments.data / "eval" / "gold" / "dwie-dev.jsonl").read_bytes())
    linker = Linker(arguments.kb)
    gold, spellings, ids, events = [], [], [], []
    for story in stories:
        named = {
            (it["start"], it["end"]): it["qid"] or it["titles"][0] for it in story["mentions"] if it["kind"] == "named"
        }
        # Blocking a name hides every entity that it could mean. The gold spans are given, so only the ids are judged.
        for block in (Block(story["text"][start:end]) for start, end in named):
            linker.knowledge.apply(block.key, block)
        event = linker.link(Document(story["text"], story["id"], spans=sorted(named)))
        if len(event.entities) != len(named) or not all(mention.unknown_id for mention in event.entities):
            raise SystemExit(f"a mention of {story['id']} was dropped, or linked despite its block")
        gold += [named[mention.start, mention.end] for mention in event.entities]
        spellings += [fold(mention.text) for mention in event.entities]
        ids += [mention.unknown_id or "" for mention in event.entities]
        events.append(event)
    print(f"{len(gold):,} mentions of {len(set(gold)):,} entities in {len(stories)} stories")
    print("| Grouped by | Precision | Recall | F1 |\n|---|--:|--:|--:|")
    groupings = {"`unknown_id`": ids, "The archive's names": as_archived(events, ids), "Spelling alone": spellings}
    for name, found in groupings.items():
        print("| {} | {:.3f} | {:.3f} | {:.3f} |".format(name, *b_cubed(gold, found)))


if __name__ == "__main__":
    main()
