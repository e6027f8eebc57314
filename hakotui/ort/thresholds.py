"""The bounds that cosines are held against (しきい値)."""

from contextlib import suppress
from typing import Any, Self

from pydantic import Field, model_validator

from hakotui.base.errors import BadValueError
from hakotui.base.messages import msg
from hakotui.base.values import as_number
from hakotui.ort.handwritten import Handwritten, Number

_SIM_PROP, _SIM_MOTIF, _SIM_PROP_LOW = 0.90, 0.80, 0.80  # the protocol's


class Thresholds(Handwritten):
    sim_prop: Number = Field(default=_SIM_PROP, gt=0, le=1, description="From here, a return")
    sim_motif: Number = Field(default=_SIM_MOTIF, gt=0, le=1, description="From here, a motif")
    sim_prop_low: Number = Field(
        default=_SIM_PROP_LOW, gt=0, le=1, description="Below this, no return"
    )

    @classmethod
    def filled_in(cls, fields: dict[str, Any]) -> dict[str, Any]:
        with suppress(ValueError):  # the field's own check names the key
            if as_number(fields.get("sim_prop_low")) is None:
                high = as_number(fields.get("sim_prop")) or _SIM_PROP
                return fields | {"sim_prop_low": min(_SIM_PROP_LOW, high)}
        return fields

    @model_validator(mode="after")
    def _bounds_are_in_order(self) -> Self:
        if self.sim_prop_low > self.sim_prop:
            raise BadValueError(msg("sim_prop_low must not be above sim_prop"))
        return self

    @property
    def text(self) -> str:
        return ", ".join(f"{name} {value:g}" for name, value in self)
