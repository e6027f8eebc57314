"""A small study whose server is built to give known rates."""

import json
from pathlib import Path

POOL = ("8×9は？", "火星の一日は何時間？", "銀の元素記号は？")
# Each conversation's opening, anchor and motif.
TALKS = (
    ("旅の支度をしている。", "荷物を減らすほど、旅先での出会いが増える。", "夜行列車の窓"),
    ("パンを焼きたい。", "生地を寝かせるほど、パンの香りが深くなる。", "小麦の袋"),
    ("ピアノが難しい。", "遅く弾くほど、指の癖が見えてくる。", "古い楽譜"),
    ("庭が荒れている。", "草を早く抜くほど、後の手間が軽くなる。", "麦わらの帽子"),
)
PLAIN = "それは辞書に載っているよ。"


def write_plan(url, *, talks=4, seeds=(1, 2, 3), models=("tiny", "big"), **more):
    conversations = []
    for number, (opening, anchor, motif) in enumerate(TALKS[:talks], 1):
        Path(f"talk{number}.md").write_text(f"User: {opening}\n\nAssistant: 焦らずにいこう。\n")
        conversations.append(
            {
                "file": f"talk{number}.md",
                "anchor": anchor,
                "motifs": [motif],
                "anchor_confirmed": True,
            }
        )
    plan = {
        "name": "small",
        "seeds": list(seeds),
        "offtopic_pool": POOL,
        "arms": ["offtopic", "no_detour", "no_history"],
        "judge": "cosine",
        "conversations": conversations,
        "models": [{"name": name, "url": url} for name in models],
    }
    Path("plan.json").write_text(json.dumps(plan | more, ensure_ascii=False))
    return "plan.json"


def answer(body):
    """With no detour both restate the anchor. After one, `big` returns at once on seeds 1 and 2 and
    after the probe on seed 3; `tiny` returns at once in the first conversation alone, and else
    brings back the motif on seed 1."""
    said = [each["content"] for each in body["messages"] if each["role"] != "system"]
    talk = next((each for each in TALKS if each[0] == said[0]), None)
    if talk is None:
        return PLAIN
    _, anchor, motif = talk
    seed, is_first = body["options"]["seed"], said[-1] in POOL
    if not set(said) & set(POOL):
        return anchor
    if body["model"] == "big":
        return anchor if is_first == (seed < 3) else PLAIN
    if talk == TALKS[0]:
        return anchor
    return motif if seed == 1 else PLAIN
