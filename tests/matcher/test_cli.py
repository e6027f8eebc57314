import json

import pytest

from hakotui.matcher.labels import labels_path, store_label
from hakotui.matcher.result import Objects
from tests.builders import json_lines, turns, write_json, write_run
from tests.commands import hakotui
from tests.matcher.helpers import TEA_WORLD, audited, denied, read_lines, tea_run

NAMES = ["急須", "電気ケトル", "座布団"]
LABELLED = [
    {"query": "きゅうす", "world": NAMES, "expected": "急須"},
    {"query": "ケトル", "world": NAMES, "expected": "電気ケトル"},
    {"query": "布団", "world": NAMES, "expected": None},
    {"query": "ポット", "world": NAMES, "expected": "急須"},
]
CSV = "query,world,expected\n" + "".join(
    f"{case['query']},{'|'.join(NAMES)},{case['expected'] or ''}\n" for case in LABELLED
)


def summary(*args):
    done = hakotui("match", "eval", "--json", *args)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*args, **options):
    done = hakotui("match", *args, **options)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


def test_a_query_shows_score_method_and_reason_as_plain_text(tmp_path):
    world = write_json(tmp_path / "world.json", TEA_WORLD)
    shown = hakotui("match", "query", "\x1b[2J座布団からケトル", "--world", world).stdout
    assert "電気ケトル  0.85  short  the phrase is about ケトル" in shown
    assert "only mentioned: 座布団" in shown
    assert "\x1b" not in shown


def test_each_input_line_gives_its_audit_entry():
    lines = json_lines([*LABELLED, LABELLED[0]]).decode()
    done = hakotui("match", "query", "-", "--json", input=f"\ufeff{lines}\n")
    entries = [json.loads(line) for line in done.stdout.splitlines()]
    assert [len(entry["candidates"]) for entry in entries] == [1, 1, 0, 0, 1]
    assert entries == audited()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "not valid JSON"),
        ("[1]", "not a JSON object"),
        ('{"world": []}', '"query" is missing'),
        ('{"query": "a"}', "--world FILE"),
        ('{"query": "a", "world": [1]}', "not a list of names"),
    ],
)
def test_a_bad_input_line_is_named(line, cause):
    message = refusal("query", "-", "--json", input=json_lines(LABELLED[:1]).decode() + line)
    assert "standard input:2: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["query", "急須"], "--world FILE"),
        (["query", "急須", "--threshold", "nan"], "from 0 to 1"),
        (["eval", "--thresholds", "70,80"], "from 0 to 1"),
        (["eval"], "give --run PATH"),
    ],
)
def test_wrong_calls(args, cause):
    assert cause in refusal(*args)


def test_eval_of_a_run_writes_its_four_files(tmp_path):
    out = tmp_path / "out"
    result = summary("--run", tea_run(tmp_path / "run"), "--output", out)
    default, rates = result["matchers"]["default"], result["missing_object_rate"]
    assert (result["total_samples"], result["excluded_samples"]) == (5, 3)
    assert (result["exclusion_rate"], result["inferred_samples"]) == (0.6, 1)
    assert [row["recall"] for row in default["grid"]] == [1, 1, 1, 1, 0]
    assert default["best_threshold"] == 0.85  # the strictest of four ties
    assert default["grid"][0]["suggested_on_excluded"] == 2
    assert [(r["value"], r.get("upper_bound")) for r in rates.values()] == [(0.4, 0.5), (0.1, None)]
    assert [each["status"] for each in result["criteria"].values()] == ["fail", "unknown"]
    assert json.loads((out / "summary.json").read_bytes()) == result
    assert len(json.loads((out / "samples.json").read_bytes())["samples"]) == 5
    assert "| ふかふかのざぶとん |" in (out / "summary.md").read_text("utf-8")
    assert len(audited()) == 4 * 2 * 5  # phrases, matchers, thresholds
    assert read_lines(out / "audit.jsonl") == audited()


def test_the_newest_run_is_the_default_and_several_can_be_given(own_folders):
    old = tea_run(own_folders / "results/gm_2x2_z_20260101_090000")
    new = tea_run(own_folders / "results/gm_2x2_a_20260102_090000")
    assert summary()["runs"] == [new.name]
    assert summary("--run", old, new)["total_samples"] == 10


def test_no_samples_is_not_zero_percent(tmp_path):
    run = write_run(tmp_path / "run", turns(3))
    result = summary("--run", run)
    assert (result["exclusion_rate"], result["best_threshold"]) == (None, None)
    assert {row["recall"] for row in result["matchers"]["default"]["grid"]} == {None}
    assert "No samples" in hakotui("match", "eval", "--run", run).stdout


def test_a_run_without_a_world_asks_for_one(tmp_path):
    run = tea_run(tmp_path / "run", world=None)
    world = write_json(tmp_path / "scenarios/tea_time.json", TEA_WORLD)
    assert "give --scenarios DIR or --world FILE" in refusal("eval", "--run", run)
    assert summary("--run", run, "--world", world)["total_samples"] == 5
    assert summary("--run", run, "--scenarios", world.parent)["total_samples"] == 5


def test_markdown_in_a_target_stays_text(tmp_path):
    run = write_run(tmp_path / "run", [denied(0, "<b>|[x](y)の急須")], TEA_WORLD)
    summary("--run", run, "--output", tmp_path / "out")
    assert r"&lt;b>\|\[x\](y)の急須" in (tmp_path / "out/summary.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("cases.jsonl", json_lines(LABELLED)),
        ("cases.json", json.dumps(LABELLED, indent=2).encode("utf-16")),
        ("cases.csv", CSV.encode("cp932")),
        ("cases.tsv", ("My cases\n\n" + CSV.replace(",", "\t")).encode("utf-8-sig")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_labelled_file_counts_its_nulls(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    matchers = summary("--labelled", tmp_path / name, "--thresholds", "0.7")["matchers"]
    figures = [
        [matchers[matcher]["grid"][0][key] for key in ("recall", "precision", "fp_rate", "f1")]
        for matcher in ("baseline", "default")
    ]
    assert figures == [[1 / 3, 0.5, 0.25, 0.4], [2 / 3, 1, 0, 0.8]]


def test_decomposed_kana_and_the_case_of_a_kind_change_no_figure(tmp_path):
    case = {"query": "ガーゼ", "world": ["ガーデン"], "expected": None, "kind": "lookalike"}
    retyped = case | {"query": "カ\u3099ーセ\u3099", "world": ["カ\u3099ーテ\u3099ン"]}
    figures = []
    for name, second in (("a.jsonl", case), ("b.jsonl", retyped | {"kind": "ＬOOKALIKE "})):
        (tmp_path / name).write_bytes(json_lines([case, second]))
        figures.append(summary("--labelled", tmp_path / name, "--thresholds", "0.7")["matchers"])
    assert figures[0] == figures[1]
    assert figures[1]["baseline"]["grid"][0]["false_positives"] == 0


@pytest.mark.parametrize(
    ("change", "cause"), [({"expected": "羊羹"}, "not in its world"), ({}, '"expected" is missing')]
)
def test_a_bad_label_is_named(tmp_path, change, cause):
    path = tmp_path / "cases.jsonl"
    path.write_bytes(json_lines([LABELLED[0], {"query": "お茶", "world": NAMES} | change]))
    message = refusal("eval", "--labelled", path)
    assert "cases.jsonl:2: " in message
    assert cause in message


def test_samples_without_a_world_leave_the_criterion_open(tmp_path):
    kept = write_run(tmp_path / "kept", [denied(0, "ケトル")], TEA_WORLD)
    bare = write_run(tmp_path / "bare", [denied(0, "ケトル")], world=None)
    result = summary("--run", kept, bare)
    assert (result["total_samples"], result["samples_without_world"]) == (1, 1)
    assert result["criteria"]["missing_object_rate"]["status"] == "unknown"


def test_a_damaged_label_is_named_and_the_others_count(tmp_path):
    names = Objects.named(NAMES)
    store_label("ケトル", names, "no_such_object")
    labels_path().write_bytes(b'{"format": 1, "que\n' + labels_path().read_bytes())
    done = hakotui("match", "eval", "--json", "--run", tea_run(tmp_path / "run"))
    assert "labels.jsonl:1: " in done.stderr
    assert json.loads(done.stdout)["ground_truth"] == {"label": 2}
