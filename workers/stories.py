"""Read a story from a message, and write the next one without dropping what a later release has added to it."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import msgspec

from vinculum.documents import decode_json
from vinculum.errors import DocumentError
from vinculum.records import FORMAT, Event, Story

Encoder = Callable[[Story | Event], bytes]


class _Versioned(msgspec.Struct):
    format: int


class _Bulk(msgspec.Struct):
    """Most of a message's bytes."""

    names: msgspec.Raw = msgspec.Raw()
    typed: msgspec.Raw = msgspec.Raw()


_bulk_decoder = msgspec.json.Decoder(_Bulk)
_story_decoder = msgspec.json.Decoder(Story)
_version_decoder = msgspec.json.Decoder(_Versioned)


def read_story(value: bytes) -> Story:
    try:
        story = decode_json(_story_decoder, value, "story")
    except DocumentError:
        # Another format may have other fields, and then its number is the cause to name.
        _check_format(decode_json(_version_decoder, value, "story").format)
        raise
    _check_format(story.format)
    return story


def encoder_for(story: Story, value: bytes, unchanged: Collection[str]) -> Encoder:
    """For what a stage will make of the story in `value`. The `unchanged` fields keep their bytes."""
    bulk = msgspec.structs.asdict(_bulk_decoder.decode(value)) if unchanged else {}
    as_sent = {name: part for name, part in bulk.items() if part and name in unchanged}

    def encode(result: Story | Event) -> bytes:
        return msgspec.json.encode(msgspec.structs.replace(result, **as_sent) if isinstance(result, Story) else result)

    # Reading drops nothing from a message that this release wrote.
    return encode if encode(story) == value else partial(_encode_with_unknown_fields, value)


def _encode_with_unknown_fields(value: bytes, result: Story | Event) -> bytes:
    """`result` came from the story in `value`, and takes over the fields of it that this release does not know."""
    given, known = msgspec.json.decode(value), _plain(read_story(value))
    # A known field is missing from `known` where it has its default value.
    given = {name: part for name, part in given.items() if name in known or name not in Story.__struct_fields__}
    return msgspec.json.encode(_carry(given, known, _plain(result)))


def _plain(record: Story | Event) -> Any:
    return msgspec.json.decode(msgspec.json.encode(record))


def _carry(given: Any, known: Any, result: Any) -> Any:
    """Add to `result` what `given` has and `known` lacks. A record that is written as an array grows at its end."""
    parts = (given, known, result)
    if given == known:
        return result
    if all(isinstance(part, dict) for part in parts):
        shared = given.keys() & known.keys()
        kept = {name: _carry(given[name], known[name], it) if name in shared else it for name, it in result.items()}
        return kept | {name: it for name, it in given.items() if name not in known and name not in result}
    if all(isinstance(part, list) for part in parts) and len(known) == len(result) <= len(given):
        return [*map(_carry, given, known, result), *given[len(known) :]]
    return result


def _check_format(version: int) -> None:
    if not 1 <= version <= FORMAT:
        raise DocumentError(f"unknown format version {version}; this release reads up to version {FORMAT}")
