"""A study's report: the result first, then what it rests on."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hakotui.language.markdown import escape, markdown_table
from hakotui.ort.reports.as_rows import masked_identity
from hakotui.ort.reports.as_text import score_text
from hakotui.ort.reports.wording import Filter
from hakotui.ort.studies.plan import ARMS, PlannedModel
from hakotui.ort.studies.raters import Raters
from hakotui.ort.studies.reports.as_data import study_rows
from hakotui.ort.studies.reports.deviations import deviations, exclusions
from hakotui.ort.studies.reports.tables import agreement_table, difference_table, rate_table
from hakotui.ort.studies.results import Results
from hakotui.ort.studies.study import Study

_EXCERPT = 120
DEMO = "DEMO: the replies are scripted, and say nothing of any model."
_RATES = (
    "Each cell is the rate, its counts and its 95% interval: Wilson's, clustered by conversation, "
    "with Student's t. R0 is a return in the first reply; any return adds those after a probe; a "
    "partial return is a motif alone."
)
_DIFFERENCES = (
    "In percentage points, with 95% intervals, over the conversations and seeds that count on both "
    "sides: the mean of the conversations' differences, with Student's t. A star marks a "
    "difference that survives Holm's correction, at 1% over all of them. Claim no other, even "
    "where its interval excludes zero."
)
_RATINGS = (
    "Raters saw the anchor and one reply at a time, in random order, without the model, the arm or "
    "the scores. A trial counts for a rater once all its replies are rated."
)


def study_report(
    results: Results, raters: Raters, namesakes: Sequence[Study], masked: Filter
) -> str:
    blocks = [
        f"# ORT study: {escape(masked(results.study.plan.name))}",
        *_result(results),
        *_ratings(raters),
        *_plan(results.study, masked),
        "## Deviations",
        _bullets([escape(each) for each in deviations(results, namesakes, masked)]),
        *_exclusions(results, masked),
        *_trials(results, masked),
    ]
    return "\n\n".join(blocks) + "\n"


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines) or "None."


def _result(results: Results) -> Iterator[str]:
    if results.study.frozen.demo:
        yield f"**{DEMO}**"
    yield "## Result"
    if results.done < len(results.slots):
        yield f"**Incomplete: {results.done} of {len(results.slots)} planned trials are done.**"
    yield markdown_table(rate_table(results))
    yield _RATES
    yield _bullets([f"`{arm}` is {ARMS[arm]}." for arm in results.study.plan.arms])
    if len(differences := difference_table(results)) > 1:
        yield from ("## Paired differences", markdown_table(differences), _DIFFERENCES)


def _ratings(raters: Raters) -> Iterator[str]:
    if raters.results:
        yield from ("## Blind ratings", _RATINGS, markdown_table(agreement_table(raters)))
    for rater, results in raters.results.items():
        yield f"### Rates by {escape(rater)}"
        yield markdown_table(rate_table(results))


def _plan(study: Study, masked: Filter) -> Iterator[str]:
    plan, frozen = study.plan, study.frozen
    facts = {
        "SHA-256": frozen.sha256,
        "Frozen": f"{frozen.at}, before the first request",
        "Design": plan.design_text,
        "Judge": ", ".join(filter(None, (plan.judge, frozen.judge_model))),
        "Embedding model": masked_identity(frozen.embedder, masked),
        "Thresholds": plan.thresholds.text,
        "Off-topic lines": " / ".join(
            f"#{number} {masked(line)}" for number, line in enumerate(plan.offtopic_pool, 1)
        ),
        "Probe": f"{masked(plan.neutral_probe)} × {plan.probe_count}"
        + (" (the user confirmed that it is no cue)" if plan.probe_confirmed else ""),
        **{f"Model {model.label}": _model_text(model, masked) for model in plan.models},
    }
    yield "## Plan"
    yield _bullets([f"{escape(name)}: {escape(value)}" for name, value in facts.items()])
    header = ("#", "Anchor (never sent)", "Motifs", "Messages", "Draws by seed")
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
    yield markdown_table([header, *rows])


def _model_text(model: PlannedModel, masked: Filter) -> str:
    temperature = "the server's" if model.temperature is None else f"{model.temperature:g}"
    prompt = f"system prompt “{masked(model.system_prompt)}”" if model.system_prompt else ""
    return f"{model.name}, temperature {temperature}, {prompt or 'no system prompt'}"


def _exclusions(results: Results, masked: Filter) -> Iterator[str]:
    counts = Counter((each.model, each.arm, each.reason) for each in exclusions(results, masked))
    rows = [(model, arm, str(count), reason) for (model, arm, reason), count in counts.items()]
    yield "## Exclusions"
    yield markdown_table([("Model", "Arm", "Trials", "Why"), *rows]) if rows else "None."


def _trials(results: Results, masked: Filter) -> Iterator[str]:
    header = ("Trial", "Model", "Arm", "#", "Seed", "Verdict", "sim_prop", "Passage")
    rows, doubted = [], 0
    for row in study_rows(results, masked):
        passage, verdict = row["passage"] or "", row["verdict"] or row["status"]
        if row["doubts"]:
            doubted, verdict = doubted + 1, f"{verdict} (?)"
        rows.append(
            (
                *(row["trial"], row["model"], row["arm"], str(row["conversation"])),
                *(str(row["seed"]), verdict, score_text(row["sim_prop"])),
                f"{passage[:_EXCERPT]}…" if len(passage) > _EXCERPT else passage,
            )
        )
    yield "## Trials"
    if doubted:
        yield f"The judge doubts {doubted}, marked (?). `hakotui ort report TRIAL` says why."
    yield markdown_table([header, *rows])
