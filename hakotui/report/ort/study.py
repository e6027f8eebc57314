"""A study's report: the result first, then what it rests on."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hakotui.analysis.figure import Figure
from hakotui.language.markdown import escape, markdown_table
from hakotui.ort.studies.deviations import deviations, exclusions
from hakotui.ort.studies.plan import ARMS, PlannedModel
from hakotui.ort.studies.ratings import Raters
from hakotui.ort.studies.results import RATES, Difference, Results
from hakotui.ort.studies.study import Study
from hakotui.report.ort.study_data import study_rows
from hakotui.report.ort.trial import score_text
from hakotui.report.ort.trial_data import masked_identity
from hakotui.report.ort.wording import Filter

_TITLES = [rate.title for rate in RATES.values()]


def rate_table(results: Results) -> list[list[str]]:
    rows = [
        [cell.model, cell.arm, *map(_rate_text, cell.rates.values())]
        for cell in results.cells.values()
    ]
    return [["Model", "Arm", *_TITLES], *rows]


def _rate_text(figure: Figure) -> str:
    interval = figure.interval_text.replace("1 block", "one conversation")
    return f"{figure.summary} {interval}".rstrip()


def difference_table(results: Results) -> list[list[str]]:
    rows = []
    every = results.differences()
    for start in range(0, len(every), len(RATES)):
        differences = every[start : start + len(RATES)]
        first = differences[0]
        rows.append(
            [*difference_labels(first), str(first.pairs), *(each.text for each in differences)]
        )
    return [["Difference", "In", "Pairs", *_TITLES], *rows]


def difference_labels(difference: Difference) -> tuple[str, str]:
    """What is subtracted from what, and in which model or arm."""
    cell, against = difference.cell, difference.against
    if difference.kind == "control":
        return f"{cell.arm} − {against.arm}", cell.model
    return f"{cell.model} − {against.model}", cell.arm


def agreement_table(raters: Raters) -> list[list[str]]:
    rows = [
        [each.rater, each.other, _rate_text(each.same), each.kappa_text]
        for each in raters.agreements()
    ]
    return [["Rater", "Against", "Same verdict", "Cohen's κ"], *rows]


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
