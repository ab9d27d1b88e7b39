"""The abalone table, coded as in the root cause paper."""

from pathlib import Path

import pandas as pd

from rcwidgets.io.dataset import Dataset, Entry, describe_frame

CREDIT = "Nash, Sellers, Talbot, Cawthorn and Ford (1994), UCI Machine Learning Repository, CC BY 4.0."


def abalone() -> Dataset:
    frame = pd.read_csv(Path(__file__).with_name("abalone.csv.gz"))
    frame["sex"] = frame["sex"].map({"M": 1, "F": 2, "I": 3})
    return Dataset(
        frame,
        describe_frame(frame, "Abalone", credit=CREDIT),
        audit=(Entry("sex", "recoded", "male, female and infant are 1, 2 and 3"),),
        defaults={"target": "rings", "positive": "19", "spread": False},
    )
