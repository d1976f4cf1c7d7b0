"""Rank entities by how far their stories in a period exceed their usual rate.

The usual rate is an entity's share of all the stories before the period, so a quiet night or a new feed moves nobody.
"""

import heapq
import math
from typing import Any

from sqlalchemy import ColumnElement, Connection, ScalarSelect, func, select

from vinculum.archive import times
from vinculum.archive.entities import count_for, counted_for, entities_by_id
from vinculum.archive.results import Trend, Trends
from vinculum.archive.schema import appearances, entities, state, stories

# A busier period is sampled to find the contenders, which are then counted exactly.
SAMPLED_STORIES = 2_000
# Among more stories than this, one story is no trend.
_FEW_STORIES = 500
_CONTENDERS_A_PLACE = 4
# Two primes, which scatter serial numbers evenly.
_SCATTER, _LOTS = 7_919, 10_007


def find_trends(connection: Connection, since: int, until: int, limit: int) -> Trends:
    first, end = times.first_number(since), times.first_number(until)
    counted = select(func.count()).select_from(stories).where(stories.c.counted)
    during = connection.execute(counted.where(stories.c.number >= first, stories.c.number < end)).scalar_one()
    after = connection.execute(counted.where(stories.c.number >= end)).scalar_one()
    before = connection.execute(select(state.c.copy_groups)).scalar_one() - during - after

    def usual(earlier_stories: float) -> float:
        return max(0, earlier_stories) * during / before if before else 0.0

    estimates: dict[bool, list[tuple[float, str]]] = {True: [], False: []}
    for key, known, not_later, count in _estimated_counts(connection, first, end, during, after > 0):
        estimates[known].append((_score(count, usual(not_later - count)), key))
    contenders = [key for some in estimates.values() for _, key in heapq.nlargest(_CONTENDERS_A_PLACE * limit, some)]

    found = entities_by_id(connection, contenders)
    exact = select(entities.c.entity_id, _stories_from(first, end), _stories_from(end))
    plain = [key for key in contenders if not found[key].other_ids]
    counts: list[tuple[Any, ...]]
    counts = [tuple(row) for row in connection.execute(exact.where(entities.c.entity_id.in_(plain)))]
    counts += [
        (key, count_for(connection, entity, since, until), count_for(connection, entity, until, None))
        for key, entity in found.items()
        if entity.other_ids and key == entity.entity_id
    ]
    ranked = []
    for key, count, later in counts:
        expected = usual(found[key].stories - count - later)
        if count > expected:
            ranked.append(Trend(found[key], count, round(expected, 1), round(_score(count, expected), 2)))
    ranked.sort(key=lambda trend: (-trend.score, trend.entity.title, trend.entity.entity_id))
    known_ones, unknown = ([trend for trend in ranked if trend.entity.known is kind][:limit] for kind in (True, False))
    return Trends(times.as_datetime(since), times.as_datetime(until), during, known_ones, unknown)


def _score(count: float, usual: float) -> float:
    """The excess, in standard deviations of a Poisson count. The 1 keeps a name with no past from scoring infinity."""
    return (count - usual) / math.sqrt(usual + 1)


def _estimated_counts(
    connection: Connection, first: int, end: int, during: int, has_later: bool
) -> list[tuple[str, bool, int, float]]:
    """Each entity of the period: its id, whether it is known, its stories up to the end, and about how many within."""
    lots = math.ceil(_LOTS * SAMPLED_STORIES / max(during, SAMPLED_STORIES))
    number, key = stories.c.number, appearances.c.entity_id
    sample = select(number).where(number >= first, number < end, number % times.SERIALS * _SCATTER % _LOTS < lots)
    seen = (
        select(key, func.count().label("stories"))
        .where(appearances.c.story.in_(sample), appearances.c.counted)
        .group_by(key)
        .having(func.count() >= (1 if during <= _FEW_STORIES else 2))
        .subquery()
    )
    not_later: ColumnElement[Any] = entities.c.stories - _stories_from(end) if has_later else entities.c.stories
    found = select(seen.c.entity_id, entities.c.known, not_later, seen.c.stories)
    rows = connection.execute(found.join_from(seen, entities, seen.c.entity_id == entities.c.entity_id))
    # No estimate can pass the entity's total.
    return [(key, known, total, min(total, count * _LOTS / lots)) for key, known, total, count in rows]


def _stories_from(first: int, end: int | None = None) -> ScalarSelect[int]:
    """For each row of `entities`."""
    its = select(func.count()).where(counted_for(entities.c.entity_id), appearances.c.story >= first)
    return (its if end is None else its.where(appearances.c.story < end)).scalar_subquery()
