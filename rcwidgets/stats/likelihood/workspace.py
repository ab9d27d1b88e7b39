"""A HistFactory workspace, in pyhf's JSON, to a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rcwidgets.core.errors import InputError
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.samples import NEARLY_NONE, Factor, Pull, Sample, relative_variance

MODIFIERS = ("histosys", "normsys", "normfactor", "staterror", "shapesys", "shapefactor", "lumi")


class Workspace(NamedTuple):
    model: Model
    regions: dict[str, slice]
    """The bins of each."""
    counts: np.ndarray | None
    remarks: list[str]


@dataclass
class _Draft:
    """One sample, through all the regions that have it."""

    yields: np.ndarray
    group: np.ndarray
    shapes: list[tuple[int, slice, np.ndarray, np.ndarray]] = field(default_factory=list)
    factors: list[Factor] = field(default_factory=list)

    def sample(self, name: str, n_pulls: int) -> Sample:
        shifts, bends = np.zeros((2, 1, len(self.yields), n_pulls))
        for pull, bins, up, down in self.shapes:
            shifts[0, bins, pull] += (up - down) / 2
            bend = (up + down) / 2
            bends[0, bins, pull] += np.where(np.abs(bend) > 1e-13 * np.abs(self.yields[bins]), bend, 0)
        return Sample(name, self.yields[None], shifts, bends, tuple(self.factors), self.group)


def read_workspace(spec: Mapping[str, Any]) -> Workspace:
    """The first measurement's model. Whatever cannot be fitted as it is declared is refused."""
    try:
        return _Reader(spec).read()
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"This is not a valid HistFactory workspace: {fault}. Check it with `pyhf inspect`."
        ) from None


def _numbers(values: Any, size: int, what: str) -> np.ndarray:
    found = np.array(values, float)
    if found.shape != (size,) or not np.isfinite(found).all():
        raise InputError(f"In the workspace, {what} should hold {size} finite numbers, one for each bin.")
    return found


class _Reader:
    def __init__(self, spec: Mapping[str, Any]) -> None:
        self.spec, config = spec, spec["measurements"][0]["config"]
        self.poi, self.stated = config["poi"], {one["name"]: one for one in config.get("parameters", [])}
        ends = np.cumsum([len(channel["samples"][0]["data"]) for channel in spec["channels"]]).tolist()
        names = [str(channel["name"]) for channel in spec["channels"]]
        if len(set(names)) < len(names):
            raise InputError("Two channels of the workspace have the same name. Rename one.")
        self.regions, self.n_bins = dict(zip(names, map(slice, [0, *ends], ends), strict=True)), ends[-1]
        self.drafts: dict[tuple[str, bool], _Draft] = {}
        self.pulls: dict[str, tuple[int, Pull, float]] = {}
        self.kinds: dict[str, str] = {}
        self.noise: dict[int, np.ndarray] = {}
        """By group: the variances and the yields that they belong to."""

    def read(self) -> Workspace:
        for channel, bins in zip(self.spec["channels"], self.regions.values(), strict=True):
            groups: dict[str, int] = {}
            for sample in channel["samples"]:
                self._add_sample(sample, f"{sample['name']!r} in {channel['name']!r}", bins, groups)
        if self.kinds.get(self.poi) != "normfactor":
            raise InputError(
                f"The parameter of interest, {self.poi!r}, is not a normfactor of any sample. Name the "
                "signal's normfactor as `poi` in the workspace's measurement."
            )
        backgrounds, signals = (
            tuple(d.sample(name, len(self.pulls)) for (name, kind), d in self.drafts.items() if kind == side)
            for side in (False, True)
        )
        noise = [np.zeros(self.n_bins), *(relative_variance(*self.noise[g]) for g in sorted(self.noise))]
        pulls = tuple(pull for _, pull, _ in self.pulls.values())
        centres = np.array([centre for *_, centre in self.pulls.values()])
        model = Model(backgrounds, signals, pulls, np.array([noise]), centres=centres)
        return Workspace(model, self.regions, self._counts(), self._remarks())

    def _counts(self) -> np.ndarray | None:
        seen = {str(one["name"]): one["data"] for one in self.spec.get("observations", [])}
        if not seen:
            return None
        counts = np.concatenate(
            [
                _numbers(seen.get(name, []), bins.stop - bins.start, f"the observation of {name!r}")
                for name, bins in self.regions.items()
            ]
        )
        if (counts < 0).any():
            raise InputError("An observation in the workspace is negative. Data must be counts.")
        return counts

    def _remarks(self) -> list[str]:
        first, *others = self.spec["measurements"]
        remarks = [f"Of the workspace's measurements, the first was fitted: {first['name']}."] * bool(others)
        stated = self.stated.get(self.poi, {})
        if stated.get("fixed") or stated.get("bounds", [[0]])[0][0] != 0:
            remarks.append(f"{self.poi} was fitted from zero upwards, whatever the workspace states of it.")
        return remarks

    def _add_sample(self, sample: Mapping[str, Any], where: str, bins: slice, groups: dict[str, int]) -> None:
        size, modifiers = bins.stop - bins.start, sample["modifiers"]
        yields = _numbers(sample["data"], size, where)
        key = str(sample["name"]), any(one["name"] == self.poi for one in modifiers)
        draft = self.drafts.setdefault(key, _Draft(np.zeros(self.n_bins), np.zeros(self.n_bins, int)))
        if draft.yields[bins].any():
            raise InputError(f"The workspace has the sample {where} twice. Rename one.")
        draft.yields[bins] = yields
        for modifier in modifiers:
            name, kind, data = modifier["name"], modifier["type"], modifier.get("data")
            what = f"the modifier {name!r} of {where}"
            self._check(name, kind, what)
            if kind == "histosys":
                up, down = (_numbers(data[side], size, what) - yields for side in ("hi_data", "lo_data"))
                draft.shapes.append((self._pull(name), bins, up, down))
            elif kind == "normsys":
                if not 0 < min(data["hi"], data["lo"]) <= max(data["hi"], data["lo"]) < np.inf:
                    raise InputError(f"In the workspace, {what} needs a positive `hi` and `lo`.")
                draft.factors.append(Factor(self._pull(name), data["hi"], data["lo"], bins))
            elif kind == "staterror":
                self._add_noise(draft, name, bins, _numbers(data, size, what), groups, what)
            elif kind == "lumi":
                width = self.stated[name]["sigmas"][0]
                draft.factors.append(Factor(self._pull(name, 1.0, width), 1 + width, None, bins))
            elif kind == "normfactor" and name != self.poi:
                draft.factors.append(Factor(self._pull(name, 1.0, free=True), 2.0, None, bins))
            elif kind != "normfactor":
                errors = _numbers(data, size, what) if kind == "shapesys" else None
                self._add_bin_factors(draft, name, bins, errors)

    def _check(self, name: str, kind: str, what: str) -> None:
        if kind not in MODIFIERS:
            raise InputError(
                f"In the workspace, {what} is of type {kind!r}, which is not supported. Remove it, or "
                f"express it by {', '.join(MODIFIERS)}."
            )
        family = "normsys" if kind == "histosys" else kind
        if (kind == "shapesys" and name in self.kinds) or self.kinds.setdefault(name, family) != family:
            raise InputError(f"In the workspace, {what} cannot share its name with another. Rename it.")
        known = {"lumi": {"auxdata", "sigmas"}, "normsys": {"auxdata"}}.get(family, set())
        if unknown := self.stated.get(name, {}).keys() - {"name", "inits", "bounds", "fixed"} - known:
            raise InputError(
                f"The measurement sets {min(unknown)!r} for the {kind} {name!r}, which is not supported. "
                "Remove that, and state the errors in the modifier itself."
            )

    def _add_noise(
        self, draft: _Draft, name: str, bins: slice, errors: np.ndarray, groups: dict[str, int], what: str
    ) -> None:
        stated = self.stated.get(name, {})
        if draft.group[bins].any() or (stated.get("fixed") and set(stated.get("inits", [1])) != {1}):
            raise InputError(
                f"In the workspace, {what} is a second staterror of its sample, or is fixed away from 1. "
                "Neither is supported: remove it."
            )
        if not stated.get("fixed"):
            draft.group[bins] = group = groups.setdefault(name, len(groups) + 1)
            self.noise.setdefault(group, np.zeros((2, self.n_bins)))[:, bins] += errors**2, draft.yields[bins]

    def _add_bin_factors(self, draft: _Draft, name: str, bins: slice, errors: np.ndarray | None) -> None:
        """Free ones, or with `errors`, each constrained by a Poisson count."""
        for place, number in enumerate(range(bins.start, bins.stop)):
            if errors is None:
                width, pull = 1.0, self._pull(name, 1.0, free=True, place=place)
            elif errors[place] > 0 and draft.yields[number] > 0:
                width = errors[place] / draft.yields[number]
                pull = self._pull(name, 1.0, width, place=place, count=width**-2)
            else:
                continue
            draft.factors.append(Factor(pull, 1 + width, None, slice(number, number + 1)))

    def _pull(
        self,
        name: str,
        origin: float = 0.0,
        width: float = 1.0,
        free: bool = False,
        place: int | None = None,
        count: float = 0.0,
    ) -> int:
        """The number of the pull θ for which the workspace's parameter is `origin` + `width` θ."""
        label = name if place is None else f"{name}[{place}]"
        if label not in self.pulls:
            stated = self.stated.get(name, {})
            usuals: dict[str, Any] = {"inits": origin, "bounds": (-np.inf, np.inf), "auxdata": origin}
            start, (low, high), centre = (
                stated[key][place or 0] if key in stated else usual for key, usual in usuals.items()
            )
            if stated.get("fixed"):
                low, high, free, count = start, start, True, 0.0
            values = np.maximum([low, high, start if free else centre], NEARLY_NONE if origin else -np.inf)
            if not (values[0] <= values[1] and width > 0):
                raise InputError(
                    f"The parameter {name!r} has no room between its bounds, or no error. Mend it."
                )
            low, high, centre = (values - origin) / width
            self.pulls[label] = len(self.pulls), Pull(label, free, low, high, count), centre
        return self.pulls[label][0]
