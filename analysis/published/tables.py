"""The published figures that ship with the package, each with its source."""

from pathlib import Path

import pandas as pd

DISC_PAPER = "Upadhyayula & Flombaum (2020), Cognition 205, 104418"
OCCLUSION_PAPER = "Peters, Butkus & Kriegeskorte (2024), PMLR 226, 181–196"


def published_table(name: str) -> pd.DataFrame:
    """One of the tables beside this file. README.md there says what each holds, and its source."""
    path = Path(__file__).with_name(f"{name}.csv")
    return pd.read_csv(path, encoding="utf-8", dtype={"participant": str, "level": str})
