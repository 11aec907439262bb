"""What a run was told."""

from __future__ import annotations

import dataclasses
import datetime as dt

from .._input.settings import InputSettings
from .._service.options import Address


@dataclasses.dataclass(frozen=True)
class RunSettings:
    """Most are the option of that name. Those for what is shown are the board's."""

    command: str
    input: InputSettings
    goes_by_arrival: bool  # whether rows need a time, and have none of their own
    every: int | dt.timedelta | None
    state: str | None
    checkpoint_interval: float
    no_live: bool
    metrics: Address | None
    jobs: int | None
    scheduler: str | None
