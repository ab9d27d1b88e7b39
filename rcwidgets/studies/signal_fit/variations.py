"""What the names of the varied runs mean, and the shifts that follow from them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import counted, listed
from rcwidgets.io.dataset import Notes
from rcwidgets.stats.systematics import multisim_shifts, unisim_shifts
from rcwidgets.studies.signal_fit.settings import SignalFitSettings

_MULTISIM = re.compile(r"(.*(?:multisim|universe).*?)[\W_]*\d+\W*", re.IGNORECASE)
_SIDED = re.compile(r"(.+?)(?:[\W_]+(?i:(up|down))|(?<=[a-z\d])(Up|Down))")
_MANY_NUMBERED = 10


@dataclass(frozen=True)
class Variations:
    """Runs by their number in `ScoredEvents.runs`, where 0 is the nominal run."""

    unisims: dict[str, tuple[int, int]]
    """The raised and the lowered run of each parameter. One of them may be the nominal run."""
    multisims: dict[str, list[int]]
    """The runs of each family. Families are independent."""
    used: tuple[str, ...]
    """The methods that give the fit its errors."""

    def unisim_shifts(self, yields: np.ndarray) -> np.ndarray:
        """A column for each parameter. For runs on both sides, its linear part: half their difference."""
        up, down = np.array(list(self.unisims.values()), int).reshape(-1, 2).T
        moved = unisim_shifts(yields[..., 0], yields)
        return (moved[..., up] - moved[..., down]) / np.where(up * down > 0, 2, 1)

    def shifts(self, yields: np.ndarray, method: str) -> np.ndarray:
        if method == "unisim":
            return self.unisim_shifts(yields)
        return np.concatenate(
            [multisim_shifts(yields[..., runs]) for runs in self.multisims.values()], axis=-1
        )

    def methods(self) -> list[str]:
        return [name for name, runs in (("unisim", self.unisims), ("multisim", self.multisims)) if runs]

    def noise(self, weights: sparse.csr_array, method: str) -> np.ndarray:
        """By event, its squared shifts. Their sum is the part of a variance that is simulation noise."""
        if method == "unisim":
            combination = sparse.csr_array(self.unisim_shifts(np.eye(weights.shape[1])))
            return (weights @ combination).power(2).sum(axis=1)
        families = (weights[:, runs] for runs in self.multisims.values())
        spreads = [
            (w.power(2).sum(axis=1) - w.sum(axis=1) ** 2 / w.shape[1]) / (w.shape[1] - 1) for w in families
        ]
        return np.sum(spreads, axis=0)


def read_variations(runs: list[str], settings: SignalFitSettings, notes: Notes) -> Variations:
    if twice := [repr(name) for name, times in Counter(runs).items() if times > 1]:
        raise InputError(f"{listed(twice)} names two runs: a column of weights and a sample. Rename one.")
    families: dict[str, list[int]] = defaultdict(list)
    sides: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    all_random = settings.systematics == "multisim" and not any(map(_MULTISIM.fullmatch, runs))
    for number, name in enumerate(runs[1:], 1):
        if (match := _MULTISIM.fullmatch(name)) or all_random:
            families[match[1] if match else "multisim"].append(number)
        else:
            match = _SIDED.fullmatch(name)
            stem, side = (match[1], (match[2] or match[3]).lower()) if match else (name, "up")
            if sides[stem][side == "down"]:
                raise InputError(f"Two runs shift {stem!r} {side}, and one is {name!r}. Rename or remove it.")
            sides[stem][side == "down"] = number
    for name, members in families.items():
        if len(members) < 2:
            raise InputError(f"The multisim {name!r} has one run, and so no spread. Add runs, or rename it.")
    unisims = {name: (up, down) for name, (up, down) in sides.items()}
    variations = Variations(unisims, dict(families), _used(unisims, families, settings))
    _describe(variations, settings, notes)
    return variations


def _used(unisims: dict, multisims: dict, settings: SignalFitSettings) -> tuple[str, ...]:
    present = tuple(name for name, runs in (("unisim", unisims), ("multisim", multisims)) if runs)
    choice = settings.systematics
    if choice is None and len(present) == 2:
        raise InputError(
            "The table has both unisim and multisim runs. If they vary the same parameters, set "
            "`systematics` to unisim or multisim; the report compares them. If not, set it to both."
        )
    if choice in ("unisim", "multisim") and choice not in present:
        raise InputError(
            f"`systematics` is {choice}, but the table has no such runs. Name them in column "
            f"{settings.variation!r}, or add columns like weight_flux or weight_multisim_1."
        )
    return tuple(name for name in present if choice in (None, "both", name))


def _describe(variations: Variations, settings: SignalFitSettings, notes: Notes) -> None:
    found = {
        "unisim": f"one standard deviation of {listed(variations.unisims)}",
        "multisim": listed(
            f"{name} of {counted(len(runs), 'run')}" for name, runs in variations.multisims.items()
        ),
    }
    for method in variations.methods():
        action = f"used as {method}" if method in variations.used else "compared only"
        notes.add("(runs)", action, found[method])
    stems = pd.Series([name.rstrip("0123456789") for name in variations.unisims if name[-1].isdigit()])
    if settings.systematics is None and len(stems) and stems.value_counts().max() >= _MANY_NUMBERED:
        notes.warnings.append(
            f"{len(stems)} numbered runs were each read as a separate systematic. If instead every parameter "
            "was drawn at random in each, the errors here are far too large: set systematics to multisim."
        )
