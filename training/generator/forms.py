"""Vessel forms, as outer profiles: (radius, depth) from the lip down to the axis."""

import numpy as np

from sherdlab_core.arrays import Points
from training.generator.chance import Chance
from training.generator.pen import resample, smooth

Knots = list[tuple[float, float]]
PROFILE_POINTS = 96


def _corner(chance: Chance, knot: tuple[float, float], sharp: float) -> Knots:
    return [knot] * (3 if chance.maybe(sharp) else 1)


def _base(chance: Chance, depth: float, radius: float) -> Knots:
    u = chance.uniform
    match chance.pick({"flat": 5, "round": 3, "pointed": 0.8, "ring": 2, "pedestal": 0.8}):
        case "flat":
            return [*_corner(chance, (radius, depth), 0.85), (0, depth)]
        case "round":
            return [(radius * u(0.7, 1.3), depth), (0, depth * u(1, 1.05))]
        case "pointed":
            return [(u(0.05, 0.2), depth), (0, depth * u(1.02, 1.15))]
        case "ring":
            foot = depth + u(0.04, 0.16)
            return [*[(radius, depth)] * 3, *[(radius * u(1, 1.25), foot)] * 3, (0, foot)]
        case _:
            foot, stem = depth + u(0.3, 1.5), u(0.1, 0.35)
            splay = [(u(0.4, 0.8), foot)] * 3
            return [(stem, depth), (stem, depth + (foot - depth) * 0.7), *splay, (0, foot)]


def _jar(chance: Chance) -> Knots:
    u = chance.uniform
    depth, neck = chance.spread(1.2, 5), u(0.35, 0.88)
    neck_depth = depth * chance.spread(0.03, 0.3)
    belly = neck_depth + (depth - neck_depth) * u(0.15, 0.62)
    knots = [(neck * u(0.95, 1.35), 0.0), *_corner(chance, (neck * u(0.88, 1), neck_depth), 0.5)]
    if chance.maybe(0.15):
        knots = [(neck, 0.0)]
    if chance.maybe(0.22):
        knots += [(1.0, belly)] * 3
    else:
        knots += [(u(0.85, 1.02), neck_depth + (belly - neck_depth) * u(0.3, 0.7))]
        knots += [(u(0.95, 1.05), belly + (depth - belly) * u(0.1, 0.55))]
    return knots + _base(chance, depth, u(0.25, 0.65))


def _bottle(chance: Chance) -> Knots:
    u = chance.uniform
    neck, shoulder, body = u(0.14, 0.5), u(0.3, 1.8), chance.spread(1.3, 4.5)
    knots = [(neck * u(1, 1.9), 0.0), (neck, shoulder * u(0.1, 0.5))]
    knots += _corner(chance, (neck * u(0.9, 1.3), shoulder), 0.4)
    knots += [(u(0.7, 1.05), shoulder + body * u(0.08, 0.35)), (u(0.8, 1.1), shoulder + body * u(0.5, 0.85))]
    return knots + _base(chance, shoulder + body, u(0.25, 0.8))


def _bowl(chance: Chance) -> Knots:
    u = chance.uniform
    depth, foot = chance.spread(0.2, 1.4), u(0.25, 0.7)
    match chance.pick({"curved": 3, "straight": 2, "carinated": 3, "incurved": 2, "flanged": 1}):
        case "curved":
            knots = [(1.0, 0.0), (u(0.85, 1), depth * u(0.4, 0.75))]
        case "straight":
            knots = [(1.0, 0.0), ((1 + foot) / 2 + u(-0.1, 0.05), depth / 2)]
        case "carinated":
            knots = [(u(0.85, 1.05), 0.0), *_corner(chance, (u(0.72, 0.9), depth * u(0.12, 0.25)), 0.4)]
            knots += _corner(chance, (u(0.88, 1.05), depth * u(0.35, 0.65)), 0.6)
        case "incurved":
            knots = [(u(0.75, 0.95), 0.0), *_corner(chance, (1.05, depth * u(0.15, 0.45)), 0.3)]
        case _:
            knots = [(1.0, 0.0), *[(u(0.7, 0.88), depth * u(0.03, 0.2))] * 3, (0.72, depth * 0.7)]
    return knots + _base(chance, depth, foot)


def _beaker(chance: Chance) -> Knots:
    u = chance.uniform
    depth, foot = chance.spread(1.2, 5), u(0.45, 1)
    knots = [(1.0, 0.0), (u(0.72, 1), depth * u(0.05, 0.3)), (u(0.6, 1.05), depth * u(0.5, 0.7))]
    return knots + _base(chance, depth, foot)


def _stand(chance: Chance) -> Knots:
    u = chance.uniform
    depth, waist = chance.spread(0.7, 7), u(0.15, 0.8)
    knots = [(u(waist + 0.1, 1), 0.0), (waist, depth * u(0.1, 0.4)), (waist, depth * u(0.5, 0.8))]
    if chance.maybe(0.4):  # moulded rings at top and foot
        ring = min(0.25, depth / 6)
        top = [*[(knots[0][0], 0.0)] * 2, *[(knots[0][0], ring)] * 3, *[(knots[0][0] * 0.88, ring)] * 2]
        knots = [
            *top,
            (waist, depth * 0.4),
            (waist, depth * 0.6),
            *[(0.88, depth - ring)] * 2,
            *[(1.0, depth - ring)] * 3,
        ]
    return [*knots, *[(1.0, depth)] * 3, (0, depth)]


def _goblet(chance: Chance) -> Knots:
    u = chance.uniform
    cup, stem = u(0.3, 1.6), u(0.1, 0.35)
    foot = cup + chance.spread(0.4, 4.5)
    knots = [(1.0, 0.0), *_corner(chance, (u(0.8, 1.1), cup * u(0.3, 0.8)), 0.4), *_corner(chance, (stem, cup), 0.5)]
    return [*knots, (stem, cup + (foot - cup) * u(0.7, 0.95)), *[(u(0.5, 0.95), foot)] * 3, (0, foot)]


def _amphora(chance: Chance) -> Knots:
    u = chance.uniform
    neck, shoulder, toe = u(0.25, 0.6), u(0.4, 1.8), u(0.08, 0.25)
    depth = shoulder + u(3, 6.5)
    knots = [(neck * 1.15, 0.0), (neck, 0.2), *_corner(chance, (neck, shoulder), 0.5)]
    knots += [
        *_corner(chance, (u(0.8, 1.1), shoulder + u(0.3, 0.9)), 0.4),
        (u(0.6, 1.1), shoulder + (depth - shoulder) * 0.6),
    ]
    return [*knots, (toe, depth * 0.9), *[(toe, depth)] * 2, (0, depth)]


def _lid(chance: Chance) -> Knots:
    u = chance.uniform
    knob, height = u(0.1, 0.3), u(0.35, 0.9)
    knots = [(knob, 0.0), (knob * 0.7, 0.1), *[(knob * 0.8, 0.16)] * 2, (u(0.6, 0.9), height * u(0.5, 0.7))]
    return [*knots, *[(1.0, height)] * 3, (0, height)]


def random_profile(chance: Chance) -> Points:
    """A profile whose greatest radius is 1."""
    form = chance.pick(
        {_jar: 7, _bowl: 7, _bottle: 2, _beaker: 2.5, _stand: 1.6, _goblet: 1.3, _amphora: 0.9, _lid: 0.25}
    )
    knots = form(chance)
    if chance.maybe(0.3):  # a rolled or collared lip
        radius, drop = knots[0][0], min(knots[1][1] * 0.6, chance.uniform(0.06, 0.2))
        lip = radius + chance.uniform(0.03, 0.12)
        knots[:1] = [(lip - 0.03, 0), (lip, drop / 3), (lip, drop * 0.8), *[(radius * 0.97, drop)] * 2]
    profile = resample(smooth(knots), PROFILE_POINTS)
    if chance.maybe(0.08):  # a ribbed, cordoned or waisted wall
        ribs = np.cos(np.linspace(0, np.pi * chance.randint(2, 7), PROFILE_POINTS)) ** chance.choice([2, 16])
        profile[:, 0] *= 1 + chance.uniform(0.04, 0.25) * ribs
    return np.asarray(profile / profile[:, 0].max())
