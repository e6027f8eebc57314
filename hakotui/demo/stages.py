"""The simulation's worlds and lines. Two fictional characters, みお and そら, share a flat."""

from dataclasses import dataclass
from typing import Any

SPEAKERS = ("みお", "そら")
APOLOGY = "ごめん、勘違いしてた。"


@dataclass(frozen=True)
class Line:
    thought: str
    speech: str
    intent: str = "SAY"
    target: str | None = None
    code: str | None = None  # why the GM blocks it
    meant: str | None = None  # the object at hand that the GM fails to recognise in `target`
    is_overlooked: bool = False  # the GM allows it with no look at the world, and changes nothing

    @property
    def intents(self) -> list[str]:
        return [self.intent] if self.target is None else [self.intent, "SAY"]


@dataclass(frozen=True)
class Stage:
    name: str
    rooms: dict[str, tuple[str, ...]]  # objects by room; everyone starts in the first
    exits: dict[str, tuple[str, ...]]
    talk: tuple[Line, ...]
    actions: tuple[Line, ...]
    misses: tuple[Line, ...]
    oversights: tuple[Line, ...]

    @property
    def home(self) -> str:
        return next(iter(self.rooms))

    @property
    def closed_room(self) -> str:
        return next(room for room in self.rooms if room not in (self.home, *self.exits[self.home]))

    @property
    def going_home(self) -> Line:
        return Line("そろそろ戻ろう。", f"*{self.home}へ戻る* ただいま。", "MOVE", self.home)

    @property
    def going_next_door(self) -> Line:
        room = self.exits[self.home][0]
        return Line("少し体を動かそう。", f"*{room}へ行く* 様子を見てくる。", "MOVE", room)

    @property
    def going_too_far(self) -> Line:
        room = self.closed_room
        speech = f"*{room}へ向かう* すぐ戻るね。"
        return Line(f"{room}が気になる。", speech, "MOVE", room, "OUT_OF_SCOPE")

    @property
    def lines(self) -> tuple[Line, ...]:
        moves = (self.going_home, self.going_next_door, self.going_too_far)
        return (*self.talk, *self.actions, *self.misses, *self.oversights, *moves)

    def world(self) -> dict[str, Any]:
        return {
            "location": {"current": self.home},
            "locations": {room: {"exits": list(self.exits[room])} for room in self.rooms},
            "characters": {who: {"location": self.home, "holding": []} for who in SPEAKERS},
            "props": {
                name: {"location": room} for room, names in self.rooms.items() for name in names
            },
        }


_MISSING, _ELSEWHERE = "MISSING_OBJECT", "WRONG_LOCATION"

# fmt: off
STAGES = (
    Stage(
        "rainy_tea",
        {"茶の間": ("急須", "湯のみ", "座布団", "電気ケトル", "ラジオ"),
         "縁側": ("じょうろ", "風鈴"), "物置": ("脚立",)},
        {"茶の間": ("縁側",), "縁側": ("茶の間",), "物置": ("縁側",)},
        (
            Line("雨の音が心地いい。", "今日は一日じゅう降るんだって。のんびりしようよ。"),
            Line("少し肌寒くなってきた。", "温かいもの、何か飲みたくない？", "ASK"),
            Line("洗濯物のことを忘れていた。", "あっ、干しっぱなし……まあ、もう手遅れか。"),
            Line("静かな時間も悪くない。", "こういう日は、時計の針までゆっくりに見えるね。"),
            Line("夕飯の相談をしておこう。", "夜はお鍋とおうどん、どっちがいい？", "ASK"),
        ),
        (
            Line("まずはお湯を沸かそう。", "*電気ケトルのスイッチを入れる* すぐ沸くからね。", "USE", "電気ケトル"),
            Line("天気予報が気になる。", "*ラジオをつける* 明日は晴れるかなあ。", "USE", "ラジオ"),
            Line("冷めないうちに飲もう。", "*湯のみを手に取る* あちち。でも、いい香り。", "GET", "湯のみ"),
        ),
        (
            Line("お茶を淹れたい。", "*きゅうすを手に取る* 濃いめでいい？", "GET", "きゅうす", _MISSING, "急須"),
            Line("お湯が足りない。", "*棚に手を伸ばし、ケトルを持ち上げる* もう一杯いこう。", "GET", "棚に手を伸ばし、ケトル", _MISSING, "電気ケトル"),
            Line("甘いものが欲しい。", "*戸棚から羊羹を取り出す* とっておきがあるの。", "GET", "戸棚から羊羹", _MISSING),
            Line("鉢植えが気になる。", "*じょうろを手に取る* お水、あげなくちゃ。", "GET", "じょうろ", _ELSEWHERE),
        ),
        (
            Line("小腹がすいた。", "*せんべいを手に取る* 半分こしよう。", "GET", "せんべい", is_overlooked=True),
            Line("足がしびれてきた。", "*座布団を手に取る* これ、借りるね。", "GET", "座布団", is_overlooked=True),
        ),
    ),
    Stage(
        "night_atelier",
        {"アトリエ": ("スケッチブック", "色鉛筆", "イーゼル", "消しゴム", "卓上ランプ"),
         "廊下": ("姿見", "絵の具箱"), "屋上": ("望遠鏡",)},
        {"アトリエ": ("廊下",), "廊下": ("アトリエ",), "屋上": ("廊下",)},
        (
            Line("締め切りは明日の朝だ。", "あと三枚。夜明けまでには終わる……はず。"),
            Line("色で迷っている。", "この空、群青と藤色ならどっちが好き？", "ASK"),
            Line("肩がこってきた。", "ちょっと休憩。目がしぱしぱするよ。"),
            Line("褒めたら喜ぶだろうな。", "その線、迷いがなくてすごくいいと思う。"),
            Line("月が出ている。", "ねえ、窓の外見た？ 今夜は月がまんまる。", "ASK"),
        ),
        (
            Line("手元が暗い。", "*卓上ランプをつける* これでよく見える。", "USE", "卓上ランプ"),
            Line("下描きから始めよう。", "*スケッチブックを開く* 白いページって緊張するね。", "USE", "スケッチブック"),
            Line("はみ出してしまった。", "*消しゴムを手に取る* ここだけ直させて。", "GET", "消しゴム"),
        ),
        (
            Line("色を足したい。", "*使いかけの色えんぴつを手に取る* 影に青を入れよう。", "GET", "使いかけの色えんぴつ", _MISSING, "色鉛筆"),
            Line("明かりを寄せたい。", "*ランプを引き寄せる* もう少しこっちに。", "USE", "ランプ", _MISSING, "卓上ランプ"),
            Line("芯が丸くなった。", "*鉛筆削りを回す* とがらせると気分がいいね。", "USE", "鉛筆削り", _MISSING),
            Line("仕上げは水彩がいい。", "*絵の具箱を開ける* いよいよ本番。", "USE", "絵の具箱", _ELSEWHERE),
        ),
        (
            Line("まっすぐ引けない。", "*定規を手に取る* 窓枠だけはきっちりね。", "GET", "定規", is_overlooked=True),
            Line("次は空を塗ろう。", "*色鉛筆を手に取る* 青が短くなってきたな。", "GET", "色鉛筆", is_overlooked=True),
        ),
    ),
)
# fmt: on
