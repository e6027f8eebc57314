from hakotui.matcher.labels import Labels, case_of, labels_path, store_label
from hakotui.matcher.samples import SampleCollector
from tests.builders import retried, turn, write_csv, write_run
from tests.matcher.helpers import TEA_WORLD, denied, load, match, tea_run
from tests.recording.rig import step_body
from tests.recording.test_recordings import START, exchange, record


def collected(run):
    collector = SampleCollector(run)
    collector.catch_up()
    return collector


def samples_in(folder, records):
    return collected(load(write_run(folder, records, TEA_WORLD))).samples


def test_every_source_gives_a_sample_once(tmp_path):
    hint = "Hint: [羊羹] does not exist in this world."
    records = [
        turn(0, invented_objects=["団子", "煎餅"]),
        retried(
            1, blocked_target_before="羊羹", blocked_target_after="最中", guidance_cards=[hint]
        ),
        retried(2, guidance_cards=[hint]),
        denied(3, "戸棚を開け、饅頭"),
        retried(4, raw_speech="*きゅうすを取る*"),
        turn(5, allowed=False, denied_reason="MISSING_OBJECT", marker_targets_after=["大福"]),
        turn(6, allowed=False, denied_reason="NOT_OWNED", fact_cards=["急須を持っていない。"]),
    ]
    assert [(s.query, s.source, s.inferred) for s in samples_in(tmp_path, records)] == [
        ("団子", "invented_objects", False),
        ("煎餅", "invented_objects", False),
        ("羊羹", "blocked_target_before", False),
        ("最中", "blocked_target_after", False),
        ("羊羹", "card", False),
        ("戸棚を開け、饅頭", "card", False),
        ("きゅうす", "action marker", True),
        ("大福", "action marker", True),
    ]


def test_the_feedback_column_of_a_csv(tmp_path):
    feedback = {"denied_reason": "MISSING_OBJECT", "gm_feedback_preview": "羊羹は存在しない。"}
    write_csv(tmp_path, [turn(0, allowed=False, **feedback)])
    (sample,) = collected(load(tmp_path)).samples
    assert (sample.query, sample.objects) == ("羊羹", None)


def test_recorded_intent_targets_meet_the_recorded_world(tmp_path):
    taking = {"speech": "えいっ", "action_intents": [{"intent": "GET", "target": "ヤカン"}]}
    blocked = {"allowed": True, "suggest_retry": True, "guidance_cards": ["?"], "parsed": taking}
    attempts = exchange(1, step_body(0), blocked) + exchange(2, step_body(0), {"allowed": True})
    (sample,) = collected(load(record(tmp_path, [START, *attempts]))).samples
    assert (sample.query, sample.source, sample.inferred) == ("ヤカン", "intent", False)
    assert match(sample.query, sample.objects.names).best == "やかん"


def test_a_retry_that_kept_no_target_is_counted(tmp_path):
    collector = collected(load(write_run(tmp_path, [retried(0), turn(1)])))
    assert (collector.samples, collector.without_target) == ([], 1)


def test_each_turn_has_the_world_of_its_moment(tmp_path):
    eaten = [{"op": "remove", "path": "/props/急須"}]
    records = [denied(0, "きゅうす"), turn(1, world_delta=eaten), denied(2, "きゅうす")]
    assert ["急須" in s.objects.names for s in samples_in(tmp_path, records)] == [True, False]


def test_the_heuristics_in_their_order(tmp_path):
    hints = {"resolved_target": "急須", "marker_targets_after": ["羊羹", "座布団"]}
    records = [
        denied(0, "ケトル", **hints),
        denied(1, "お茶", **hints),
        denied(2, "お茶", marker_targets_after=["羊羹", "座布団"]),
        denied(3, "お茶"),
    ]
    truths = [case_of(sample, Labels()).truth for sample in samples_in(tmp_path, records)]
    assert [truth and (truth.label.expected, truth.basis) for truth in truths] == [
        ("電気ケトル", "substring"),
        ("急須", "resolved_target"),
        ("座布団", "marker_targets_after"),
        None,
    ]


def test_labels_come_before_the_heuristics_and_the_last_one_wins(tmp_path):
    sample = collected(load(tea_run(tmp_path))).samples[0]

    def verdict_after(*label):
        store_label(sample.query, sample.objects, *label)
        truth = case_of(sample, Labels()).truth
        return truth.basis, truth.judge("電気ケトル"), truth.judge("急須"), truth.judge(None)

    assert verdict_after("wrong", "電気ケトル") == ("label", "wrong", "unjudged", "rightly none")
    assert verdict_after("right", "急須") == ("label", "wrong", "right", "missed")
    with labels_path().open("ab") as stream:
        stream.write(b'{"format": 1, "query": "cut by a cra')
    assert verdict_after("no_such_object") == ("label", "wrong", "wrong", "rightly none")
    assert verdict_after("cleared") == ("substring", "right", "wrong", "missed")


def test_a_real_run_without_the_specifications_fields(real_run):
    samples = collected(load(real_run("gate3_retest"))).samples
    found = {s.query: (match(s.query, s.objects.names).best, s.inferred) for s in samples}
    assert found["テレビのリモコン"] == ("リモコン", True)
    assert found["冷蔵庫から牛乳"] == (None, False)
