"""A study as JSON, and as CSV with a row for each planned trial."""

from collections.abc import Sequence
from typing import Any

from hakotui.labelling.sample import minutes_for
from hakotui.labelling.store import NO, YES
from hakotui.language.csv_table import tidy_csv
from hakotui.ort.studies.agreement import agreements
from hakotui.ort.studies.corrected import Corrected
from hakotui.ort.studies.deviations import deviations, exclusions
from hakotui.ort.studies.provenance import design_json
from hakotui.ort.studies.ratings import Raters, label_for, verdicts_of
from hakotui.ort.studies.results import RATES, Results, counts
from hakotui.ort.studies.study import Slot, Study
from hakotui.report.ort.study_result import what_to_do
from hakotui.report.ort.trial import Filter
from hakotui.report.ort.trial_data import TRIAL_COLUMNS, masked_identity, trial_row


def study_json(
    results: Results, raters: Raters, namesakes: Sequence[Study], masked: Filter
) -> dict[str, Any]:
    study, frozen = results.study, results.study.frozen
    corrected = Corrected(raters)
    return {
        "format": 1,
        "id": study.id,
        "name": masked(study.plan.name),
        "to_do": what_to_do(corrected) or None,
        "to_rate": {"replies": len(corrected.to_rate), "minutes": minutes_for(corrected.to_rate)},
        "sha256": frozen.sha256,
        "frozen": frozen.at,
        "design": design_json(study, results.slots, masked),
        "demo": frozen.demo,
        "planned": len(results.slots),
        "done": results.done,
        "conversations": results.conversations,
        "judge": study.plan.judge,
        "judge_model": frozen.judge_model and masked_identity(frozen.judge_model, masked),
        "embedder": masked_identity(frozen.embedder, masked),
        "thresholds": study.plan.thresholds.model_dump(),
        "cells": [corrected.cell_json(cell) for cell in results.cells.values()],
        "differences": [difference.as_json() for difference in corrected.differences],
        "raters": [
            {"name": rater, "model": group is raters.models, "verdicts": verdicts_of(given)}
            for group in (raters.people, raters.models)
            for rater, given in group.items()
        ],
        "agreement": [agreement.as_json() for agreement in agreements(raters)],
        "deviations": deviations(results, namesakes, masked),
        "exclusions": [each._asdict() for each in exclusions(results, masked)],
        "trials": study_rows(results, masked),
    }


def study_csv(results: Results, raters: Raters, masked: Filter) -> bytes:
    """A row leads with the corrected rates of its model and arm, blank until they are rated."""
    corrected = Corrected(raters)
    columns = {f"rated_by_{name}": verdicts_of(given) for name, given in raters.people.items()}
    columns |= {f"opinion_of_{name}": verdicts_of(given) for name, given in raters.models.items()}
    figures: dict[object, dict[str, Any]] = {key: {} for key in corrected.rates}
    for key, rates in corrected.rates.items():
        for name, rate in rates.items():
            low, high = rate.figure.interval or (None, None)
            ends = {"": rate.figure.value, "_low": low, "_high": high}
            figures[key] |= {f"corrected_{name}{end}": value for end, value in ends.items()}
    rows = []
    for row in study_rows(results, masked):
        trial, answers = row["trial"], raters.settled.get(row["trial"])
        rated = {
            f"rated_{n}": answers and {YES: 1, NO: 0}.get(label_for(n, answers)) for n in RATES
        }
        lead = {name: row[name] for name in ("trial", "model", "arm")}
        by_rater = {column: verdicts.get(trial) for column, verdicts in columns.items()}
        rows.append(lead | figures[row["model"], row["arm"]] | rated | row | by_rater)
    return tidy_csv(list(rows[0]), (list(row.values()) for row in rows))


def study_rows(results: Results, masked: Filter) -> list[dict[str, Any]]:
    return [_row(results, slot, masked) for slot in results.slots]


def _row(results: Results, slot: Slot, masked: Filter) -> dict[str, Any]:
    """`block` is what to cluster by. The judge's rates are 1 or 0, blank if left out."""
    study, place = results.study, slot.place
    planned = study.plan.conversations[place.conversation - 1]
    line = study.plan.offtopic_pool[study.draw_of(place) - 1]
    is_counted = counts(slot)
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
