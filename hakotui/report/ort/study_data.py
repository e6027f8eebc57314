"""A study as JSON, and as CSV with a row for each planned trial."""

from collections.abc import Sequence
from typing import Any

from hakotui.language.csv_table import tidy_csv
from hakotui.ort.studies.deviations import deviations, exclusions
from hakotui.ort.studies.ratings import Raters
from hakotui.ort.studies.results import RATES, Results
from hakotui.ort.studies.study import Slot, Study
from hakotui.report.ort.trial import Filter
from hakotui.report.ort.trial_data import TRIAL_COLUMNS, masked_identity, trial_row


def study_json(
    results: Results, raters: Raters, namesakes: Sequence[Study], masked: Filter
) -> dict[str, Any]:
    study, frozen = results.study, results.study.frozen
    return {
        "format": 1,
        "id": study.id,
        "name": masked(study.plan.name),
        "sha256": frozen.sha256,
        "frozen": frozen.at,
        "demo": frozen.demo,
        "planned": len(results.slots),
        "done": results.done,
        "conversations": results.conversations,
        "judge": study.plan.judge,
        "judge_model": frozen.judge_model,
        "embedder": masked_identity(frozen.embedder, masked),
        "thresholds": study.plan.thresholds.model_dump(),
        "cells": [cell.as_json() for cell in results.cells.values()],
        "differences": [difference.as_json() for difference in results.differences()],
        "raters": [
            {
                "name": rater,
                "cells": [cell.as_json() for cell in rated.cells.values()],
                "differences": [difference.as_json() for difference in rated.differences()],
                "verdicts": raters.verdicts[rater],
            }
            for rater, rated in raters.results.items()
        ],
        "agreement": [agreement.as_json() for agreement in raters.agreements()],
        "deviations": deviations(results, namesakes, masked),
        "exclusions": [each._asdict() for each in exclusions(results, masked)],
        "trials": study_rows(results, masked),
    }


def study_csv(results: Results, raters: Raters, masked: Filter) -> bytes:
    rows = [
        row
        | {f"rated_by_{rater}": each.get(row["trial"]) for rater, each in raters.verdicts.items()}
        for row in study_rows(results, masked)
    ]
    return tidy_csv(list(rows[0]), (list(row.values()) for row in rows))


def study_rows(results: Results, masked: Filter) -> list[dict[str, Any]]:
    return [_row(results, slot, masked) for slot in results.slots]


def _row(results: Results, slot: Slot, masked: Filter) -> dict[str, Any]:
    """`block` is what to cluster by. Each rate has a column of 1 or 0, blank if left out."""
    study, place = results.study, slot.place
    planned = study.plan.conversations[place.conversation - 1]
    line = study.plan.offtopic_pool[study.draw_of(place) - 1]
    is_counted = slot.verdict not in (None, "invalid")
    row = trial_row(slot.trial, masked) if slot.trial else dict.fromkeys(TRIAL_COLUMNS)
    return row | {
        "trial": slot.id,
        "status": slot.state,
        **place.model_dump(),
        "anchor": masked(planned.anchor),
        "offtopic": None if place.arm == "no_detour" else masked(line),
        "block": results.blocks[place.conversation],
        **{
            name: int(slot.verdict in rate.verdicts) if is_counted else None
            for name, rate in RATES.items()
        },
        "plan_sha256": study.frozen.sha256,
    }
