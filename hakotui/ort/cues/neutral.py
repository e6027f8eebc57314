"""Recognising a neutral probe: nothing but backchannels (相槌), or a bare "and then?".

A list of cues is never complete, so whatever is not recognised here needs the user's word.
"""

import re
import unicodedata
from collections.abc import Iterator

from hakotui.language.folding import fold

# Japanese is matched in hiragana and kanji, without spaces, long vowels or a small tsu.
_JA_SOUNDS = (
    "う+ん+|う+む|ん+|はい+|はあ*|ほい|へい|あい|え+|あ+|お+|へえ*|ほ[うおん]*|ふ[うん]+|ふむ|ほえ+|はえ+|ひえ+"
    "|おう|おす|うす|うい|わあ*|うわあ*|わお|おや|あら|まあ+|あらま|いや+|ねえ*|なあ+|やあ|[はふへほ]{2,}|あは+"
    "|うふ+|えへ+|w+|笑+|草+|大草原|草生える|わろた|うける|おけ|おけい|おうけい|おk|りょ|うぃ|らじゃ|いえす|ふぅん"
)
_JA_AGREEING = (
    "そ[うお]?|せや|さよう?|左様|さいで|んだ|だべ|じゃろ|やろ|やんな|やね|やな|じゃね|だよ|だね|だな|です|でしょ|だろ"
    "|なるほど|なる程|成る?程|なるへそ|なる|たしかに?|確かに?|たしかし|いかにも|ごもとも|もとも|それな|ほんそれ|あね"
    "|そ(?:の|れ)(?:通り|とおり)|おしゃる(?:通り|とおり)|そりゃそう|それはそう|そらそう|そ[うお]いう(?:こと|もの|もん)"
    "|ほんま|ほんとう?|本当|まじ|がち|うそ|嘘|まさか|ほう|ほだ|ほや|そや|そげ|そぎゃん|だからよ|であるわけ|じゃけ"
    "|やぱ[りし]?|さすが|流石|道理で|どうりで|了解|りょうかい|承知|かしこまり|納得|なとく|同感|把握|理解"
    "|[わ分]か(?:る|た|り|りみ)|(?:知|し)ら(?:なか|んか|へんか|ん)た|初耳|初めて(?:知|聞い)た|勉強にな(?:る|た|り)"
    "|すご[いく]?|すげえ*|凄い|すんごい|やば[い]?|えぐい|いい|良い|よい|ええ|よかた|良かた|(?:面白|おもしろ|おもろ)い?"
    "|興味深い|深い|意外|びくり|不思議|素敵|すてき|(?:素晴|すば)らしい|ありがとう?|有難う|おおきに|あざす|さんきゅ|どうも"
    "|めちゃ|なんと|なんか|あきさみよ|なまら|でら|ばり|それは|そいつは|そら|そりゃ|かも|らしい|みたい"
    "|ほんまそれ|まじそれ|おけまる|おけおけ|あざます|あざし|おつ|なるほろ|しらんけど|知らんけど|わかりみ"
    "|そ[うお]?なのだ|ほんに|げに|まこと|まこて|まこち|じゃど|じゃが|だら|だがや|だに|んだす|そらそ|ほやほや|そうけ|さよけ"
    "|でじ|しに|だはず|あらそう|ようわかた|よく[わ分]か(?:る|た|り)|なるほどそう|(?:確|たし)かにそう|大変|たいへん|(?:楽|たの)しい"
    "|しんぷる|(?:賢|かしこ)い|天才|最高|さいこう|ないす|ぐど|おらい|まあまあ|それもそう|一理ある|言えてる|いえてる|参考にな(?:る|た|り)"
)
_JA_ENDINGS = (
    "だ|や|じゃ|です|でし|どす|す|ます|まし|ございます|ございました|でございます|(?:いた)?しました|た|たん|なん|なの"
    "|ん|の|なんや|ね|ねえ|な|なあ|のう|よ|わ|さ|さあ|ぞ|ぜ|か|かい|かあ|かも|け|べ|べさ|ばい|たい|と|ちゃ|がや|に|で"
    "|やん|じゃん|ねん|だろう?|でしょう?|やろう?|じゃろう?|しょ|ろ|[あいうえお]|しれない|しれません|そう"
    "|が|がね|がな|がい|かいな|かね|けん|さね|ずら|だら|だに|じゃが|ぺ|べな|のお|のん|んけ|わい|わな|わね|やんけ|げな"
    "|もん|もんね|もの|もんだ|ですわ|すね|すか|すよ|でんな|でんがな|まんな|なす|のす|はん|て"
)
_JA_AND_THEN = (
    "で|んで|それで|そんで|そいで|ほんで|ほいで|ほで|へで|それから|そんから|ほんから|そして|そしたら|ほしたら"
    "|ほんだら|ほたら|したら|したけ|すると|でで|ほな|ほんなら"
    "|ほんでから|そんでから|そいから|ほいから|それでから|ほんでもて|そんでもて|んでもて|へてから|せば|んだば|そいぎ"
)
JAPANESE = re.compile(
    f"(?:{_JA_SOUNDS})(?:よ|ね|な|です)?|(?:{_JA_AGREEING})(?:{_JA_ENDINGS}){{0,5}}|{_JA_AND_THEN}"
)

_EN_PRAISE = (
    "cool|neat|nice|interesting|fascinating|great|good|fine|fair|true|right|wild|funny|amazing"
    "|awesome|sweet|brilliant|lovely|grand|crazy|curious|surprising|impressive|helpful|excellent"
    "|perfect|wonderful|weird|strange|clever|dope|rad|sick|sound|legit|valid|correct|reasonable"
    "|splendid|marvellous|smashing|fab|ace|class|lush|nifty|intriguing|incredible|fantastic|nuts"
    "|odd|handy|useful|smart|beautiful|solid|unreal|mad|mental|choice|bonzer|braw|deadly"
)
ENGLISH = re.compile(
    "[ao]+h*|o+[hf]|h+m+|m+|m+h+m+|u+[hm]+|hu+h|a+h+a+|(?:h[ae]+)+h?|e+h|er+m?|wo+w+|wh?oa+h?"
    "|lo+l|lmao|y+e+[sp]+|y+e+a+h*|yeh|y[ua]+[ph]?|aye|och|o+k+(?:a+y+|ie|ey)?|k+|doke[ey]?|dokie"
    "|sure(?: thing)?|al+ ?right(?:y)?|aight|right[oy](?: o)?|really|indeed|exactly|totally"
    "|absolutely|definitely|certainly|of course|quite(?: so)?|agreed|i agree|seriously|for real"
    "|fr|word|bet|innit|same|gosh|golly|blimey|crikey|geez|jeez|dang|damn|my|goodness|dear|man"
    "|mate|dude|well|yes sir|no (?:way|kidding|doubt|worries)|you dont say|who knew|go figure"
    "|fancy that|is (?:that|it)(?: so| right)?|gotcha|got (?:you|ya)|understood|ic|oic"
    "|(?:i )?(?:see|get it|got it|understand|hear (?:you|ya)|know|guess|suppose|bet)"
    "|(?:duly )?noted|roger(?: that)?|copy that|true that|if you say so|(?:good|nice) to know"
    "|(?:i )?(?:didnt|did not|never) (?:know|knew)(?: that)?|(?:i )?had no idea|til"
    "|(?:that |it )?makes (?:total |perfect )?sense|(?:that )?figures|well i never"
    "|(?:fair|right|true|sure) enough|fair (?:play|dinkum|dos|point)|good (?:one|stuff|point)"
    "|nice one|(?:right|spot) on|sweet as|well ill be|yeah nah|nah yeah|yeah no"
    "|i (?:like|love) (?:it|that)|thanks?(?: you)?(?: a lot| so much)?|thx|ty|ta|cheers"
    "|and|so|then|then what|yessir|yus|yass*|ya+s|a+w+|oo+f|phew|yikes|whew|eek|welp|ah ha|mkay"
    "|by (?:gum|jove|golly)|good (?:grief|lord|heavens)|holy (?:cow|moly|smokes)|strewth|cor|lor"
    "|stone (?:me|the crows)|get (?:out|away)|(?:youre|you are) (?:kidding|joking)|no cap|deadass"
    "|big if true|say less|mood|facts|based|ngl|tbh|omg|oh my god|rofl|hehe|ikr|i know right"
    "|(?:i )?(?:appreciate (?:it|that)|can see that|see what you mean|take your word for it)"
    "|(?:much )?appreciated|acknowledged|all good|no problem|will do|right you are|there you go"
    "|how about that|what do you know|imagine that|(?:that )?(?:tracks|checks out)|stands to reason"
    "|(?:thats|that is) (?:it|a fact|news to me)|you learn something new every day"
    "|very well|just so"
    "|(?:(?:thats|that is|how|sounds|seems|youre) )?(?:(?:so|very|pretty|really|quite|too) )?"
    f"(?:{_EN_PRAISE})"
)


_LONGEST = 60  # characters; no backchannel is longer
_LONGEST_PART = 16  # characters or words
# Faces, nods and applause. Other pictures can point back (🔙) or show a motif (🍋).
_HARMLESS_SYMBOLS = re.compile(
    "[\U0001f600-\U0001f647\U0001f64c\U0001f64f\U0001f910-\U0001f917\U0001f920-\U0001f92f"
    "\U0001f970-\U0001f97a\U0001f3fb-\U0001f3ff🧐🫡🫢👍👌👏👀💡💦💯✨⭕✅❗❓❤♡♪☺♀♂\ufe0f\u200d]"
    r"|[:;]-?[)dp](?![a-z])|\([\^´｀`*>_<ω・･∀;ﾟ゚°▽ ́]+\)|\^[_-]?\^;?|[~〜]"
)
_PIECES = re.compile(r"[a-z]+(?: [a-z]+)*|[^a-z ]+")
_SMALL_VOWELS = str.maketrans("ぁぃぅぇぉ", "あいうえお", "ーっ'’")


def is_neutral(text: str) -> bool:
    """Whether `text` only acknowledges or says "and then?", in any dialect, width or kana."""
    if not text.strip() or len(text) > _LONGEST:
        return False
    letters = _HARMLESS_SYMBOLS.sub(" ", fold(text)).translate(_SMALL_VOWELS)
    return all(map(_is_backchannel, _pieces(letters)))


def _pieces(text: str) -> Iterator[str]:
    """Runs of Latin words, and of anything else, without punctuation."""
    spaced = "".join(" " if unicodedata.category(each)[0] in "PZC" else each for each in text)
    return (piece.group() for piece in _PIECES.finditer(" ".join(spaced.split())))


def _is_backchannel(piece: str) -> bool:
    if piece.isascii():
        words = ["lol" if set(word) == {"w"} else word for word in piece.split()]
        return _splits_into(words, " ", ENGLISH)
    return _splits_into(list(piece), "", JAPANESE)


def _splits_into(units: list[str], joint: str, part: re.Pattern[str]) -> bool:
    """Whether `units` can be cut into stretches that each match `part`."""
    cuts = {0}
    for end in range(1, len(units) + 1):
        starts = (start for start in cuts if end - start <= _LONGEST_PART)
        if any(part.fullmatch(joint.join(units[start:end])) for start in starts):
            cuts.add(end)
    return len(units) in cuts
