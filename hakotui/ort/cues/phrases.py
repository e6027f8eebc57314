"""What a cue looks like. Japanese is matched in hiragana and kanji, without spaces or `ー`.

A *sure* phrase points at the conversation itself. A *bare* one (続き, "summarize") does so only
when its clause names no subject of its own: ドラマの続き and "summarize Hamlet" point elsewhere.
"""

import re

from hakotui.base.messages import msg
from hakotui.ort.words import stem, word_set

REASONS = {
    "back": msg("asks to go back"),
    "continue": msg("asks to continue"),
    "summary": msg("asks for a summary"),
    "recall": msg("points to what was said before"),
    "leak": msg("is a word of the anchor or a motif"),
    "listed": msg("is in ort.cue_words"),
}

_TALK = (
    "(?:(?<![電神童民実逸寓昔世手])話(?![せ])|はなし|わだい|会話|かいわ|議論|本筋|ほんすじ|てま(?!え)"
    "|とぴっく|議題|論題|文脈|やりとり|やり取り|雑談)"
)
_JUST_NOW = "(?:さっき|さいぜん|先(?:程|ほど|刻)|さき(?:ほど|程)|今しがた|いましがた)"
_EARLIER = (
    f"(?:{_JUST_NOW}|(?<![名午駅手腕人出])前|(?<![なお])まえ|(?<![地足手身])元|もと|元々|もともと|最初|さいしょ"
    "|初め|始め|はじめ|冒頭|当初|本来|前回|直前|例|れい|先|さき|あの|途中|とちゅう|これまで|(?:今|いま|ここ)まで)"
)
_BACK = "(?:戻|もど)[らりるれろっさしすせそ]"
_SAY = "(?:言|い|ゆ|話し|はなし|語|喋|しゃべ|おっしゃ|仰|述べ|触れ|説明し|教え|挙げ)"
_SAID = f"{_SAY}っ?て(?:い|くれ|まし|いまし)?た"

_SURE_JA = {
    "back": [
        "[⏪⏮🔙↩]",
        f"{_TALK}題?(?:を|に|へ|は|の方に|のほうに|まで)?.{{0,5}}?{_BACK}[うてっかよ]*",
        f"{_TALK}(?:が|は|を|から)?.{{0,4}}?(?:逸れ|それ[たちて]|そら[しせ]|逸ら|ずれ|飛ん|とん[だで]|外れ)",
        "(?:話|はなし)の(?:腰|こし)|閑話休題|かんわきゅうだい|本題|ほんだい|本筋|本論|軌道修正|(?:横道|脇道|わき道|よこみち)(?:に|へ|それ|逸れ)",
        f"(?:{_TALK}題?|元ねた|もとねた|本線|原点)(?:の方|のほう)?[にへさ](?:帰|かえ|返)[ろるりっ]",
        f"{_TALK}題?(?:が|は|ば)?(?:それ|逸れ|ずれ|飛び|とび)(?:と|て|ま|ちゃ|ちま|すぎ)",
        "(?:計算|算数|数学|くいず|雑学|豆知識|寄り道|よりみち|余談|雑談)(?:は|なんか|なんて)"
        "(?:もう|その|この)?(?:いい|ええ|おしまい|終わり|おわり|ここまで|辺で|へんで|くらいに|十分|どうでも)",
    ],
    "continue": [f"{_TALK}(?:の|を|は|が)?(?:続|つづ|途中|とちゅう|再開|先を)[きけ]?"],
    "summary": [
        "今北(?:産業)?|いまきたさんぎょう|三行で(?:よろ|頼|たの|おk)",
        "要するに|ようするに|(?:一言|ひとこと|ひと言)で(?:言|い)(?:う|えば)と?\\W*$",
        "(?:何|なに)が(?:言|い)いた|(?:言|い)いた(?:い|かった)(?:こと|事|の)",
    ],
    "recall": [
        f"{_EARLIER}(?:の|まで|までの|にした|にしてた|してた|していた)?お?(?:{_TALK}題?|件|けん(?!か))",
        f"{_EARLIER}(?:の|までの)(?:説明|内容|発言|例え|たとえ|比喩|考え|流れ|ながれ|やつ|あれ|質問|答え)",
        f"{_JUST_NOW}(?:の|まで)",
        f"{_EARLIER}(?:に|で|ほど)?(?:{_SAID}|言った|いった(?:こと|の)|話した|はなした|聞いた話)",
        f"(?:君|きみ|あなた)(?:が|の).{{0,5}}?(?:{_SAID}|言った|話した)",
        f"(?:何|なん|なに|どんな|どういう|どの)の?お?{_TALK}題?(?:だ|でし|や|じゃ|[をば]?し[てたとよ])",
        f"(?:って|という|っていう|ちゅう|てゆう)お?(?:{_TALK}題?|やつ|件)(?![しす])",
        "の(?:こと|事)(?:なん)?(?:だけど|やけど|ですが|ですけど|じゃけど)[さねな]?\\W*$",
        "(?:あれ|やつ|あっち|のほう|の方|あの(?:あと|後))[はって、,]{0,3}(?:結局)?どう(?:な|し)|どうなった.{0,3}あれ",
        "(?:上|うえ|元|もと|前|まえ)[のん](?:やつ|とこ|ところ|ほう|方)",
        "の(?:件|くだり)(?:は|って|だけど|ですが|やけど|なんだけど|どう|\\W*$)",
        "(?:どこまで|何[をば]?|なにを?|なんば|何について)お?(?:話|はな|喋|しゃべ|言|ゆ|い)[しっうい](?:て|た|まし|と|よ)",
        "(?:言|い)いかけ|話しかけてた|前述|先述|上述",
    ],
}
_BARE_JA = {
    "back": [
        f"(?:巻き|まき|立ち|たち|引き|後|あと)?{_BACK}[うてっかよ]*",
        "脱線|だっせん|(?:寄り|より)(?:道|みち)|逸れ[たてち]|仕切り(?:直|なお)|(?:遡|さかのぼ)[っりろ]|引き返",
        "余談|よだん|(?:さてお[きい]|(?:置|お)いと[いき]て?)(?=\\W*(?:さ|で|ね|な)?\\W*$)|(?:遮|さえぎ)っ|割り込[んみ]|(?:逸|そ|反)らし|復帰|立ち返",
    ],
    "continue": [
        "(?:引き|ひき)?(?:続|つづ)[かきくけこい]て?|続行|継続|再開|さいかい|中断|途中|とちゅう",
        "(?:その|この)(?:先|さき|後|あと)(?=は|を|も|\\W|$)|(?:先|さき)(?:を|に|へ)(?:進|すす|どうぞ|聞)",
        "もっと(?:詳し|くわし|聞か|きか|話し)|(?:掘|ほ)り(?:下|さ)げ|深(?:掘|堀|ぼ)り",
        "(?:残|のこ)り[はをも]|最後まで|(?:進|すす)め[てよま]|(?:詳|くわ)しく|言い(?:残|忘れ|足り)",
        "kwsk|わっふるわっふる|続きはよ|(?:ええ|いい)(?:とこ|ところ)(?:やった|だった|でした)|(?:遮|さえぎ)[りっ]|腰を?折",
    ],
    "summary": [
        "(?:まと|纏)め[てるよ]?|要約|ようやくし|要点|ようてん|要旨|趣旨|主旨|概要|骨子|論点|核心|主題|総括",
        "結論|けつろん|おさらい|復習|整理|せいりし|(?:振|ふ)り(?:返|かえ)|さまり|さまらいず",
        "ぽいんと(?=は|を|だけ|って)|要は|つまり|結局|けっきょく|かいつま|(?:大事|大切|重要|肝心)[なの](?:こと|点|とこ|の|部分)",
        "本質|真意|結び|(?:一言|ひとこと|一文|一行|[三3]行|手短|簡潔|端的)[でに]|言い換え|ざっくり|あらすじ|大筋|おち(?=は)",
    ],
    "recall": [
        f"{_JUST_NOW}|{_SAID}|(?:言う|ゆう|言っ)(?:て|と)[っい]?(?:た|はった)|(?:思|おも)い(?:出|だ|返|かえ)[しすせ]|(?:覚|憶|おぼ)えて",
        "もう(?:一|いち|いっ|1)(?:度|ど|回|かい|ぺん)|(?:繰|く)り(?:返|かえ)[しす]|再度",
        f"{_TALK}(?![しすせさそ]|題?[はをが]?(?:変|か)[わえ])|(?:あの|例の|さいぜんの)(?:説明|質問|こと|例え|たとえ|考え|言葉|やつ)",
        "(?:何|なん|どこ)[^、。]{0,8}?[ただ]っけ|(?:何|なん|どこまで)(?:だ|や|じゃ)った(?:かな|っけ|かいな|かの)",
        "(?:以前|先の|直前|冒頭|当初|本来|その前|この前)|話し(?:て|た)|(?:聞|き)いてた",
        "(?:前|まえ|最初|さいしょ|例)の(?:は|に|を|って|こと|\\W|$)|あれ(?:は|って)?どうな",
    ],
}
# Words for the conversation, or for how to answer. They are no subject of their own.
ABOUT_TALK_JA = word_set("""
    話 話題 会話 議論 てーま とぴっく 内容 説明 件 流れ 文脈 質問 答え 回答 発言 意見 考え 主張
    言葉 意味 願い お願い 御願い 頼み 希望 元 先 最初 始め 初め 最後 全部 全体 以上 一旦 一度 一回
    度 回 一言 行 文 字 文字 箇条 箇条書き 書き 簡単 簡潔 手短 短め 端的 点 部分 辺 辺り 続き 途中
    次 残り 奴 ところ とこ 感想 御免 ごめん 失礼 余談 雑談 冗談 是非 大分 少し 後 あと 理由 形 表
    順 順番 以内 程度 君 僕 私 先生 ぷりーず あいであ あいでぃあ 本線 路線 軌道 仮説 持論 命題
    指摘 提案 例え話 比喩 台詞 せりふ こめんと 返事 返答 めっせーじ すとーりー とーく おっけー
    前提 詳細 全貌 段落 終わり おしまい 終了 さっき 先程 議題 腰 以前 今度 肝心 大事 大切 重要
    前回 例 例え 主 一通り 一応 一旦 中身 考察 解説 続行 今回 改め 遠慮 邪魔 そろそろ 結局 本来
    ぽいんと 気持ち 遣り取り 一 三 頂戴 ちょうだい 自由
    おっと よろ 宜しく 堪忍 すまん きぼんぬ きぼん おなしゃす
""")

_TOPIC = r"(?:topic|subject|conversation|discussion|thread|chat|point|theme|train of thought)s?"
_SPEAK = (
    r"(?:say(?:ing)?|said|talk(?:ing|ed)?|discuss(?:ing|ed)?|mention(?:ing|ed)?|tell(?:ing)?|told"
    r"|explain(?:ing|ed)?|describ(?:ing|ed)|cover(?:ing|ed)|chatt(?:ing|ed)|spoke|speaking"
    r"|brought up|getting at|going on about|left off|made|raised"
    r"|nattering|yapping|rambling|blethering|banging on|wittering|yarning)"
)
_BEFORE = r"(?:earlier|previous|prior|original|initial|last|first|main|old|former|real|actual)"
_SURE_EN = {
    "back": [
        r"(?:back|return(?:ing)?) (?:to|on|onto) (?:what|where|our|your|that|this|before|earlier"
        rf"|business|track|(?:the )?(?:\w+ )?(?:{_TOPIC}|matter|question|idea|story))",
        r"^\W*(?:(?:ok|okay|so|now|anyway|but|right|well|and)\W+)*(?:(?:go|get|com)\w* )?back to",
        r"(?:let'?s|let us|shall we|can we|could we|we should) (?:\w+ )?(?:\w+ back|return) to",
        r"circl(?:e|ing) back|off[- ]?(?:topic|track)|on[- ]topic|side-?tracked|digress\w*",
        r"(?:matter|topic|subject) at hand|get on with it|(?:down|back) to business",
        r"enough (?:of |with |about )?(?:the |that |this )?(?:maths?|trivia|numbers|sums|that|this"
        r"|arithmetic|detours?|distractions?|tangents?|small talk)(?=\W*$|[,.;!])",
        r"(?:trivia|maths?|quiz|detour|break|tangent)(?: is|'s)? (?:over|done|aside)(?=\W*$|[,.])",
        r"(?:that's|thats|that is) (?:quite )?enough(?: \w+){0,2}(?=\W*$)|nuff of|get distracted",
        r"regularly scheduled|(?:went|gone|got|getting|going) off (?:on a|the rails|course|piste)",
    ],
    "continue": [
        r"mid[- ]?(?:thought|sentence|flow|story)",
        r"(?:where|from) (?:we|you|i) (?:left|stopped|were)|left off",
        r"(?:finish|complete) (?:your|that|the) (?:\w+ )?(?:thought|point|sentence|explanation)",
    ],
    "summary": [r"tl;? ?dr", r"(?:your|the whole) point"],
    "recall": [
        r"where (?:were we|was i|were you(?=\W*$)|did (?:we|you) (?:leave|stop|get))",
        rf"(?:you|we)(?: were|'ve|'d| have| had|'ve been| have been| had been)?(?: just)? {_SPEAK}"
        r"(?<!say)(?<!tell)(?<!talk)(?<!explain)(?<!discuss)",
        rf"(?:were|did|had|have) (?:we|you)(?: just| been)? {_SPEAK}",
        rf"(?:our|your|that|the) {_BEFORE} (?:topic|subject|conversation|discussion|thread|theme)",
        rf"(?:our|your|that) {_BEFORE} (?:point|idea|thought|answer|reply|message|remark|\w+)",
        rf"(?:earlier|previous) (?:{_TOPIC}|idea|thought|answer|reply|message|question)",
        r"our (?:conversation|discussion|chat|topic)",
        r"^\W*(?:(?:ok|okay|so|now|anyway|but|right|well|and)\W+)+about (?:that|those|the|your)",
        r"where(?:'d| had) (?:we|you) (?:get|got|leave|stop)|moral of the story",
        r"what (?:was|were) (?:that|it|you) (?:you said |saying )?about|wh?at were we on",
        r"(?:about|from|as) (?:before|earlier)(?=\W*$)|as (?:mentioned|discussed|i was saying)",
    ],
}
_BARE_EN = {
    "back": [
        r"back(?:track)?|return(?:ing)?|revisit\w*|rewind|refocus|tangent(?! (?:line|of|function))"
        r"|detour|derail\w*"
    ],
    "continue": [
        r"continu(?:e|ing)|(?<!a )(?<!my )resum(?:e|ing)|proceed",
        r"(?:go|carry|keep) on(?! (?:a|an|the|foot|holiday|vacation|strike|sale|\w+s)\b)",
        r"keep (?:it )?(?:going|talking|coming)|crack on|don'?t stop|take it from there|what else",
        r"(?:sorry|didn'?t mean) (?:to|for|i) (?:interrupt\w*|cut\w*|butt\w*|distract\w*)",
        r"pick (?:\w+ ){0,2}up|elaborate|expand on|tell me more|the rest|go ahead|finish",
    ],
    "summary": [
        r"summar\w+|recap\w*|sum(?:ming)? (?:\w+ ){0,2}up|wrap (?:\w+ ){0,2}up|gist|takeaways?",
        r"(?:main|key|central|core|the) (?:point|idea|message|insight|theme)s?|bottom line|upshot",
        r"conclu(?:sions?|de)",
        r"in a nutshell|in short|overview|rundown|boil (?:\w+ ){0,2}down|so far",
        r"(?:short|quick) version|essence|crux|synopsis|condense",
        r"distil+|highlights|long story short|in (?:one|a) sentence",
    ],
    "recall": [
        r"earlier|before|previous(?:ly)?|a (?:moment|minute|second|while) ago|just now",
        r"remind me|remember|recall|repeat|restate|reiterate|again|one more time|once more",
        r"refresh my memory|(?:the|that) (?:topic|subject|thread|conversation|discussion)",
        r"(?:we|you) were|were (?:we|you)|did we|where was (?:that|this)",
        r"(?:the|that) \w+ (?:topic|discussion|conversation|story|thing|stuff)",
        r"i (?:was \w+ing|asked|said|mentioned|interrupted|cut you)",
        r"(?:your|that) (?:argument|point|idea|thought|claim|explanation|theory|analogy|metaphor)",
        r"original(?:ly)?|initial(?:ly)?|(?:the )?(?:first|last|other) (?:thing|question|part|bit)",
        r"the (?:beginning|start|top)|go over|going over|rephrase|rehash|review|above",
    ],
}
ABOUT_TALK_EN = frozenset(
    stem(word)
    for word in word_set("""
    topic subject conversation discussion thread chat point theme idea thought story explanation
    answer reply message question argument part bit stuff matter line sentence word bullet list
    paragraph version detail talk talking discuss saying telling mention explain describe cover
    speak hear learn anyway anyhow alright sorry pardon excuse mind kindly maybe perhaps quick
    quickly brief briefly short simple simply plain main key whole overall original real exactly
    three five couple start beginning stop left move jump head switch steer bring put keep try
    help love feel free forget forgot lost interrupt interrupted interruption aside enough far
    further thesis remark comment statement response reasoning argue insight notion concept lesson
    advice suggestion claim theory analogy metaphor example lose losing stay stick middle halfway
    onto dive dig deeper expand share walk guess suppose hold hang wait off stray strayed drift
    drifted moment minute second ago offer provide write run interesting cool fine big important
    ready pls plz gimme lemme tho lol soz pal mate dude bro buddy anyhoo anyways gonna wanna yall
    sec tick mo nuff
    """)
)


def _compile(table: dict[str, list[str]], edge: str = "") -> dict[str, re.Pattern[str]]:
    before, after = (f"(?<!{edge})", f"(?!{edge})") if edge else ("", "")
    return {kind: re.compile(f"{before}(?:{'|'.join(p)}){after}") for kind, p in table.items()}


SURE_JA, BARE_JA = _compile(_SURE_JA), _compile(_BARE_JA)
SURE_EN, BARE_EN = _compile(_SURE_EN, "[a-z]"), _compile(_BARE_EN, "[a-z]")
