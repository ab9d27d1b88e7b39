"""A model of a strength as a HistFactory workspace, in pyhf's JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.samples import Sample


def with_observations(
    spec: Mapping[str, Any], regions: Mapping[str, slice], counts: np.ndarray
) -> dict[str, Any]:
    observations = [{"name": name, "data": counts[bins].tolist()} for name, bins in regions.items()]
    return {**spec, "observations": observations}


def write_workspace(
    model: Model, regions: Mapping[str, slice], counts: np.ndarray, most_strength: float
) -> dict[str, Any]:
    """Pulls must be unit Gaussians or free normalisations, and a factor must span whole regions."""
    poi = "mu"
    while poi in {pull.name for pull in model.pulls}:
        poi += "_signal"
    channels: list[dict[str, Any]] = [
        {"name": region, "samples": list(_samples(model, region, bins, poi))}
        for region, bins in regions.items()
    ]
    used = {
        one["name"] for channel in channels for sample in channel["samples"] for one in sample["modifiers"]
    }
    parameters = [{"name": poi, "bounds": [[0.0, most_strength]], "inits": [min(1.0, most_strength / 10)]}]
    parameters += [
        {"name": p.name, "bounds": [[0.0, 100.0]]} for p in model.pulls if p.free and p.name in used
    ]
    measurement = {"name": "rcwidgets", "config": {"poi": poi, "parameters": parameters}}
    spec = {"version": "1.0.0", "channels": channels, "measurements": [measurement]}
    return with_observations(spec, regions, counts)


def _modifier(name: str, kind: str, data: Any = None) -> dict[str, Any]:
    return {"name": name, "type": kind, "data": data}


def _samples(model: Model, region: str, bins: slice, poi: str) -> Iterator[dict[str, Any]]:
    for number, sample in enumerate(model.samples):
        modifiers = [_modifier(poi, "normfactor")] * (number >= len(model.backgrounds))
        if (
            modifiers
            or sample.yields[0, bins].any()
            or sample.shifts[0, bins].any()
            or sample.bends[0, bins].any()
        ):
            modifiers += [*_systematics(model, sample, bins), *_noise(model, number, region, bins)]
            yield {"name": sample.name, "data": sample.yields[0, bins].tolist(), "modifiers": modifiers}
    errors = np.diag(np.sqrt(np.broadcast_to(model.slack, model.background.shape)[bins]))
    if modifiers := [
        _modifier(
            f"unsimulated_{region}_{i}", "histosys", {"hi_data": row.tolist(), "lo_data": (-row).tolist()}
        )
        for i, row in enumerate(errors)
        if row.any()
    ]:
        yield {"name": "(unsimulated)", "data": [0.0] * len(errors), "modifiers": modifiers}


def _systematics(model: Model, sample: Sample, bins: slice) -> Iterator[dict[str, Any]]:
    shifts, bends = sample.shifts[0, bins].T, sample.bends[0, bins].T
    for pull, shift, bend in zip(model.pulls, shifts, bends, strict=True):
        if shift.any() or bend.any():
            middle = sample.yields[0, bins] + bend
            sides = {"hi_data": (middle + shift).tolist(), "lo_data": (middle - shift).tolist()}
            yield _modifier(pull.name, "histosys", sides)
    for number, up, down, span in sample.factors:
        if bins.start in range(len(model.background))[span]:
            if down is None:
                yield _modifier(model.pulls[number].name, "normfactor")
            else:
                sides = {"hi": np.asarray(up).item(), "lo": np.asarray(down).item()}
                yield _modifier(model.pulls[number].name, "normsys", sides)


def _noise(model: Model, number: int, region: str, bins: slice) -> Iterator[dict[str, Any]]:
    """Only the sum of a group's variances matters, so its samples get equal parts."""
    group = model.groups[number, bins.start]
    yields = np.array([sample.yields[0, bins] for sample in model.samples])
    members = (model.groups[:, bins.start] == group) & yields.any(axis=1)
    if members[number] and (noise := model.group_noise[0, group, bins]).any():
        errors = np.sqrt(noise / members.sum()) * np.abs(yields[members].sum(axis=0))
        yield _modifier(f"staterror_{region}_{group}", "staterror", errors.tolist())
