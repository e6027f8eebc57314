"""A study's report: the result first, then what it rests on."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hakotui.base.messages import Words, listed, msg, msg_in
from hakotui.ort.studies.corrected import Corrected
from hakotui.ort.studies.deviations import deviations, exclusions
from hakotui.ort.studies.plan import PlannedModel
from hakotui.ort.studies.provenance import design_facts
from hakotui.ort.studies.ratings import Raters
from hakotui.ort.studies.results import Results
from hakotui.ort.studies.study import Study
from hakotui.report.blocks import Block, Bullets, Document, Fields, Heading, Prose, Table
from hakotui.report.ort.study_data import study_rows
from hakotui.report.ort.study_result import judge_blocks, rate_table, rating_blocks, result_blocks
from hakotui.report.ort.trial import JUDGES, Filter
from hakotui.report.ort.trial_data import masked_identity
from hakotui.report.styled_text import joined, styled

__all__ = ["DEMO", "rate_table", "study_report"]
DEMO = msg("DEMO: the replies are scripted, and say nothing of any model.")
_EXCERPT = 120
_NONE = msg_in("under a heading", "None.")


def study_report(
    results: Results, raters: Raters, namesakes: Sequence[Study], masked: Filter
) -> Document:
    yield Heading(msg("ORT study: {name}", name=masked(results.study.plan.name)), 1)
    if results.study.frozen.demo:
        yield Prose(styled(DEMO, "bold"))
    yield Heading(msg("Result"))
    yield from result_blocks(Corrected(raters))
    yield from rating_blocks(raters)
    yield from judge_blocks(results)
    yield from _plan(results, masked)
    yield Heading(msg("Deviations"))
    found = deviations(results, namesakes, masked)
    yield Bullets(found) if found else Prose(_NONE)
    yield from _exclusions(results, masked)
    yield from _doubted(results, masked)


def _plan(results: Results, masked: Filter) -> Iterator[Block]:
    study = results.study
    plan, frozen = study.plan, study.frozen
    lines = (f"#{number} {masked(line)}" for number, line in enumerate(plan.offtopic_pool, 1))
    probe: Words = f"{masked(plan.neutral_probe)} × {plan.probe_count}"
    if plan.probe_confirmed:
        probe = msg("{probe} (the user confirmed that it is no cue)", probe=probe)
    yield Heading(msg_in("of a study", "Plan"))
    yield Fields(
        [
            ("SHA-256", frozen.sha256),
            *design_facts(study, results.slots, masked),
            (msg("Frozen"), msg("{time}, before the first request", time=frozen.at)),
            (msg("Design"), plan.design_text),
            (
                msg("Judge"),
                listed([JUDGES[plan.judge], masked_identity(frozen.judge_model or "", masked)]),
            ),
            (msg("Embedding model"), masked_identity(frozen.embedder, masked)),
            *([(msg("Thresholds"), plan.thresholds.text)] if plan.judge == "cosine" else []),
            (msg("Off-topic lines"), " / ".join(lines)),
            (msg("Probe"), probe),
            *(
                (msg("Model {label}", label=model.label), _model_text(model, masked))
                for model in plan.models
            ),
        ]
    )
    header: list[Words] = [
        "#",
        msg("Anchor (never sent)"),
        msg("Motifs"),
        msg("Messages"),
        msg("Draws by seed"),
    ]
    rows = [
        (
            *(str(number), masked(planned.anchor), masked(" / ".join(planned.motifs))),
            str(len(conversation.said)),
            ", ".join(f"{s}: #{n}" for s, n in zip(plan.seeds, conversation.draws, strict=True)),
        )
        for number, (planned, conversation) in enumerate(
            zip(plan.conversations, frozen.conversations, strict=True), 1
        )
    ]
    yield Table(header, rows)


def _model_text(model: PlannedModel, masked: Filter) -> Words:
    temperature = (
        msg("temperature the server's")
        if model.temperature is None
        else msg("temperature {value:g}", value=model.temperature)
    )
    prompt = (
        msg("system prompt “{prompt}”", prompt=masked(model.system_prompt))
        if model.system_prompt
        else msg("no system prompt")
    )
    return listed([model.name, temperature, prompt])


def _exclusions(results: Results, masked: Filter) -> Iterator[Block]:
    counts = Counter((each.model, each.arm, each.reason) for each in exclusions(results, masked))
    rows = [(model, arm, str(count), reason) for (model, arm, reason), count in counts.items()]
    header = (msg("Model"), msg("Arm"), msg("Trials"), msg("Why"))
    yield Heading(msg("Exclusions"))
    yield Table(header, rows) if rows else Prose(_NONE)


def _doubted(results: Results, masked: Filter) -> Iterator[Block]:
    """The CSV has every trial."""
    rows = []
    for row in study_rows(results, masked):
        if row["doubts"] or row["verdict"] == "inconclusive":
            passage = row["passage"] or ""
            excerpt = f"{passage[:_EXCERPT]}…" if len(passage) > _EXCERPT else passage
            rows.append((row["trial"], row["model"], row["arm"], excerpt))
    if rows:
        yield Heading(msg("Trials that the judge doubts"))
        yield Prose(joined([msg("To see why, run:"), styled("hakotui ort report TRIAL", "code")]))
        yield Table([msg("Trial"), msg("Model"), msg("Arm"), msg("Passage")], rows)
