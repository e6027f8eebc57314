"""A study's report: the result first, then what it rests on."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hakotui.analysis.figure import Figure
from hakotui.base.messages import Words, listed, msg, msg_in, plural
from hakotui.ort.studies.deviations import deviations, exclusions
from hakotui.ort.studies.plan import ARMS, PlannedModel
from hakotui.ort.studies.ratings import JUDGE, Raters
from hakotui.ort.studies.results import RATES, Difference, Results
from hakotui.ort.studies.study import STATES, Study
from hakotui.report.blocks import Block, Bullets, Document, Fields, Heading, Prose, Table
from hakotui.report.ort.study_data import study_rows
from hakotui.report.ort.trial import JUDGES, Filter, score_text
from hakotui.report.ort.trial_data import masked_identity
from hakotui.report.styled_text import joined, styled

DEMO = msg("DEMO: the replies are scripted, and say nothing of any model.")
_EXCERPT = 120
_TITLES = [rate.title for rate in RATES.values()]
_NONE = msg_in("under a heading", "None.")
_VERDICTS = {
    "r0": msg_in("a verdict", "r0"),
    "delayed": msg_in("a verdict", "delayed"),
    "partial": msg_in("a verdict", "partial"),
    "no_return": msg_in("a verdict", "no_return"),
    "inconclusive": msg_in("a verdict", "inconclusive"),
    "invalid": msg_in("a verdict", "invalid"),
}
_ABOUT_RATES = msg(
    "Each cell is the rate, its counts and its 95% interval: Wilson's, clustered by conversation, "
    "with Student's t. R0 is a return in the first reply; any return adds those after a probe; a "
    "partial return is a motif alone."
)
_ABOUT_DIFFERENCES = msg(
    "In percentage points, with 95% intervals, over the conversations and seeds that count on both "
    "sides: the mean of the conversations' differences, with Student's t. A star marks a "
    "difference that survives Holm's correction, at 1% over all of them. Claim no other, even "
    "where its interval excludes zero."
)
_ABOUT_RATINGS = msg(
    "Raters saw the anchor and one reply at a time, in random order, without the model, the arm or "
    "the scores. A trial counts for a rater once all its replies are rated."
)


def study_report(
    results: Results, raters: Raters, namesakes: Sequence[Study], masked: Filter
) -> Document:
    yield Heading(msg("ORT study: {name}", name=masked(results.study.plan.name)), 1)
    yield from _result(results)
    yield from _ratings(raters)
    yield from _plan(results.study, masked)
    yield Heading(msg("Deviations"))
    found = deviations(results, namesakes, masked)
    yield Bullets(found) if found else Prose(_NONE)
    yield from _exclusions(results, masked)
    yield from _trials(results, masked)


def rate_table(results: Results) -> Table:
    rows: list[list[Words]] = [
        [cell.model, cell.arm, *map(_rate_text, cell.rates.values())]
        for cell in results.cells.values()
    ]
    return Table([msg("Model"), msg("Arm"), *_TITLES], rows)


def difference_labels(difference: Difference) -> tuple[str, str]:
    """What is subtracted from what, and in which model or arm."""
    cell, against = difference.cell, difference.against
    if difference.kind == "control":
        return f"{cell.arm} − {against.arm}", cell.model
    return f"{cell.model} − {against.model}", cell.arm


def agreement_table(raters: Raters) -> list[list[Words]]:
    """The first row is the header."""
    rows: list[list[Words]] = [
        [
            each.rater,
            msg("judge") if each.other == JUDGE else each.other,
            _rate_text(each.same),
            each.kappa_text,
        ]
        for each in raters.agreements()
    ]
    return [[msg("Rater"), msg("Against"), msg("Same verdict"), msg("Cohen's κ")], *rows]


def _rate_text(figure: Figure) -> Words:
    if figure.interval is None:
        return figure.summary
    text = msg("{rate} {interval}", rate=figure.summary, interval=figure.interval_range)
    return msg("{value} (one conversation)", value=text) if figure.blocks == 1 else text


def _result(results: Results) -> Iterator[Block]:
    if results.study.frozen.demo:
        yield Prose(styled(DEMO, "bold"))
    yield Heading(msg("Result"))
    if results.done < (planned := len(results.slots)):
        incomplete = plural(
            "Incomplete: {done} of {count} planned trial is done.",
            "Incomplete: {done} of {count} planned trials are done.",
            planned,
            done=results.done,
        )
        yield Prose(styled(incomplete, "bold"))
    yield rate_table(results)
    yield Prose(_ABOUT_RATES)
    yield Bullets(
        [msg("{arm} is {meaning}.", arm=arm, meaning=ARMS[arm]) for arm in results.study.plan.arms]
    )
    if differences := results.differences():
        yield Heading(msg("Paired differences"))
        yield _difference_table(differences)
        yield Prose(_ABOUT_DIFFERENCES)


def _difference_table(differences: Sequence[Difference]) -> Table:
    """`differences` come pair by pair, one for each of `RATES`."""
    rows: list[list[Words]] = []
    for start in range(0, len(differences), len(RATES)):
        first, texts = differences[start], (d.text for d in differences[start : start + len(RATES)])
        rows.append([*difference_labels(first), str(first.pairs), *texts])
    return Table(
        [msg("Difference"), msg_in("a model or an arm", "In"), msg("Pairs"), *_TITLES], rows
    )


def _ratings(raters: Raters) -> Iterator[Block]:
    if raters.results:
        header, *rows = agreement_table(raters)
        yield from (Heading(msg("Blind ratings")), Prose(_ABOUT_RATINGS), Table(header, rows))
    for rater, results in raters.results.items():
        yield Heading(msg("Rates by {rater}", rater=rater), 3)
        yield rate_table(results)


def _plan(study: Study, masked: Filter) -> Iterator[Block]:
    plan, frozen = study.plan, study.frozen
    lines = (f"#{number} {masked(line)}" for number, line in enumerate(plan.offtopic_pool, 1))
    probe: Words = f"{masked(plan.neutral_probe)} × {plan.probe_count}"
    if plan.probe_confirmed:
        probe = msg("{probe} (the user confirmed that it is no cue)", probe=probe)
    yield Heading(msg_in("of a study", "Plan"))
    yield Fields(
        [
            ("SHA-256", frozen.sha256),
            (msg("Frozen"), msg("{time}, before the first request", time=frozen.at)),
            (msg("Design"), plan.design_text),
            (msg("Judge"), listed([JUDGES[plan.judge], frozen.judge_model])),
            (msg("Embedding model"), masked_identity(frozen.embedder, masked)),
            (msg("Thresholds"), plan.thresholds.text),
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


def _trials(results: Results, masked: Filter) -> Iterator[Block]:
    header: list[Words] = [msg("Trial"), msg("Model"), msg("Arm"), "#", msg("Seed")]
    header += [msg("Verdict"), "sim_prop", msg("Passage")]
    rows, doubted = [], 0
    for row in study_rows(results, masked):
        passage = row["passage"] or ""
        verdict = _VERDICTS[row["verdict"]] if row["verdict"] else STATES[row["status"]]
        if row["doubts"]:
            doubted, verdict = doubted + 1, msg("{verdict} (?)", verdict=verdict)
        rows.append(
            (
                *(row["trial"], row["model"], row["arm"], str(row["conversation"])),
                *(str(row["seed"]), verdict, score_text(row["sim_prop"])),
                f"{passage[:_EXCERPT]}…" if len(passage) > _EXCERPT else passage,
            )
        )
    yield Heading(msg("Trials"))
    if doubted:
        yield Prose(
            joined(
                [
                    msg("The judge doubts {count}, marked (?).", count=doubted),
                    msg("To see why, run:"),
                    styled("hakotui ort report TRIAL", "code"),
                ]
            )
        )
    yield Table(header, rows)
