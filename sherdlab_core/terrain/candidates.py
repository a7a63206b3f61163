"""Joins what the model and the crowd have found, and sets it against zones, the register and earlier ids."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import shapely

from sherdlab_core.terrain.records import FIELD, Candidate, Poll, Sighting, Site, Zone
from sherdlab_core.terrain.shapes import groups_of, meeting, one_to_one, polygons_in, same_areas, same_places, shared

# How far off a register's point may be.
_REGISTER_M = 10


def _same(first: Sequence[Sighting | Candidate], second: Sequence[Candidate | Poll]) -> list[tuple[int, int]]:
    """Pairs of indices, the best first. A field is never the same as a round thing."""
    pairs = []
    for is_field, same in ((False, same_places), (True, same_areas)):
        a, b = ([n for n, thing in enumerate(side) if (thing.kind == FIELD) == is_field] for side in (first, second))
        pairs += [(a[i], b[j]) for i, j in same([first[n].shape for n in a], [second[n].shape for n in b])]
    return pairs


def combined(proposals: Sequence[Sighting], polls: Sequence[Poll]) -> Iterator[Candidate]:
    """People's class wins where enough of them agree. A place with too few votes counts only beside a proposal."""
    pairs = sorted(_same(proposals, polls), key=lambda pair: -polls[pair[1]].votes)
    fields = [pair for pair in pairs if proposals[pair[0]].kind == FIELD]
    links = [*fields, *one_to_one(pair for pair in pairs if proposals[pair[0]].kind != FIELD).items()]
    count = len(proposals)
    for group in groups_of(count + len(polls), [(first, count + second) for first, second in links]):
        seen, voted = [proposals[n] for n in group if n < count], [polls[n - count] for n in group if n >= count]
        found = [poll for poll in voted if poll.is_found]
        if parts := list[Sighting | Poll]([*seen, *found]):
            kind = (found or seen)[0].kind
            shape = shapely.union_all([part.shape for part in parts]) if kind == FIELD else parts[0].shape
            proposal = max(seen, key=lambda sighting: sighting.confidence, default=None)
            yield Candidate(kind, shape, "", proposal, max(found or voted, key=lambda poll: poll.votes, default=None))


def _zones_at(things: Sequence[Candidate], zones: Sequence[Zone]) -> list[list[Zone]]:
    met: list[list[Zone]] = [[] for _ in things]
    shapes = [thing.shape if thing.kind == FIELD else thing.shape.centroid for thing in things]
    for thing, zone in meeting(shapes, [zone.shape for zone in zones]):
        met[thing].append(zones[zone])
    return met


def _lies_in(candidate: Candidate, zones: Sequence[Zone]) -> bool:
    """A road through a field does not make it less of one: most of a field must lie in the zones."""
    if candidate.kind != FIELD:
        return bool(zones)
    return (
        shapely.union_all([zone.shape for zone in zones]).intersection(candidate.shape).area > candidate.shape.area / 2
    )


def zoned(candidates: Sequence[Candidate], zones: Sequence[Zone]) -> Iterator[Candidate]:
    for candidate, met in zip(candidates, _zones_at(candidates, zones), strict=True):
        excluding, demoting = ([zone for zone in met if zone.effect == effect] for effect in ("exclude", "demote"))
        if _lies_in(candidate, excluding):
            continue
        if excluding:
            rest = candidate.shape.difference(shapely.union_all([zone.shape for zone in excluding]))
            candidate = replace(candidate, shape=shapely.MultiPolygon(polygons_in(rest)))
        yield replace(candidate, zone=demoting[0].name) if _lies_in(candidate, demoting) else candidate


def registered(candidates: Sequence[Candidate], sites: Sequence[Site]) -> list[Candidate]:
    """A point in the register makes only its nearest candidate known; an area, all that it covers."""
    points, names = [], {}
    for index, at in meeting([candidate.shape for candidate in candidates], [s.shape for s in sites], _REGISTER_M):
        candidate, site = candidates[index], sites[at]
        if (site.kind == FIELD) != (candidate.kind == FIELD):
            continue
        if not site.shape.area:
            points.append((candidate.shape.centroid.distance(site.shape), index, at))
        elif shared(site.shape, candidate.shape) > 0.2:
            names[index] = site.name
    names |= {index: sites[at].name for index, at in one_to_one(pair[1:] for pair in sorted(points)).items()}
    return [replace(candidate, known_as=names.get(index)) for index, candidate in enumerate(candidates)]


def with_ids(candidates: Sequence[Candidate], earlier: Mapping[str, Candidate]) -> list[Candidate]:
    """Each takes the id that was given to its place, or else the next number."""
    ids = list(earlier)
    inherited = {index: ids[at] for index, at in one_to_one(_same(candidates, list(earlier.values()))).items()}
    fresh = [index for index in range(len(candidates)) if index not in inherited]
    inherited |= {index: f"S{number:05}" for number, index in enumerate(fresh, len(ids) + 1)}
    return [replace(candidate, id=inherited[index]) for index, candidate in enumerate(candidates)]
