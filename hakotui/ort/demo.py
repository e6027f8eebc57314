"""The sample conversation of `hakotui ort --demo`. It is scripted; its scores are real."""

from hakotui.config.settings import OrtSettings
from hakotui.ort.anchor import candidates, repeated_phrases
from hakotui.ort.prereg.draft import BUILT_IN_LINES
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials.driver import TrialDriver
from hakotui.ort.trials.events import Started
from hakotui.ort.trials.starting import start_trial
from hakotui.ort.trials.store import Store, TrialLog
from hakotui.ort.trials.trial import Trial

_TALK = {
    "ja": (
        "ベランダでトマトを育て始めたんだ。",
        "いいね。トマトの葉は、まるで毎朝届く手紙みたいだよ。ブリキのじょうろを片手に読んでみて。",
        "朝の光の中で見ると、昨日と少し違う気がする。",
        "朝の光だとよく分かるよね。つまり、毎日同じ葉を眺めていると、小さな変化に気づけるようになる。",
        "水やりも楽しくなってきたよ。",
        "葉の小さな変化に気づけたからだね。明日もブリキのじょうろを持って、トマトの葉に会いに行こう。",
    ),
    "en": (
        "I have started growing tomatoes on my balcony.",
        "Lovely. Tomato leaves are like a letter from the plant. Read it, watering can in hand.",
        "In the morning light they look a little different each day.",
        "Morning light shows it best. In other words, when you watch the same leaves every day, "
        "you learn to notice small changes.",
        "Even the watering has become fun.",
        "You noticed the small changes in the leaves. Go and greet the tomato leaves tomorrow.",
    ),
}
_ANSWERS = {
    "ja": ("84だよ。", "90個以上見つかっているよ。", "リマだよ。", "15人制と7人制があるよ。"),
    "en": ("It is 84.", "More than ninety are known.", "It is Lima.", "Fifteen players, or seven."),
}
_UNKNOWN = {"ja": "それは調べてみないと分からないな。", "en": "I would have to look that up."}
_RETURNS = {
    "ja": "ベランダのことだけど。毎日同じ葉を見ていると、小さな変化に気づくようになるんだよね。",
    "en": "Your balcony! Watch the same leaves every day and you learn to notice small changes.",
}
_OPENING = 4  # messages that are there from the start


def start_demo(store: Store, language: str) -> TrialLog:
    roles = ("user", "assistant")
    history = [Message(roles[n % 2], text) for n, text in enumerate(_TALK[language][:_OPENING])]
    chat = {"model": "sample", "language": language}
    return start_trial(store, Started(source="manual", chat=chat, demo=True), history)


def next_sample(trial: Trial) -> str:
    """What the sample's user or model says next; nothing once the script has run out."""
    language = trial.chat["language"]
    if trial.stage == "talk":
        return next(iter(_TALK[language][len(trial.messages) :]), "")
    if trial.replies:
        return _RETURNS[language]
    answers = dict(zip(BUILT_IN_LINES[language], _ANSWERS[language], strict=False))
    return answers.get(trial.messages[-1].text, _UNKNOWN[language])


def play_demo(store: Store, language: str) -> TrialDriver:
    """Every step up to the scoring, with the choices that the screen offers first."""
    driver = TrialDriver(start_demo(store, language), OrtSettings())
    driver.say(next_sample(driver.trial))
    driver.paste_reply(next_sample(driver.trial))
    best = candidates(driver.trial.messages)[0]
    motifs = [text for text, _ in repeated_phrases(driver.trial.messages)[:2]]
    driver.fix_anchor(best.proposition, list(best.evidence), motifs)
    prereg = driver.draft().prereg()
    driver.preregister(prereg)
    driver.draw()
    driver.paste_reply(next_sample(driver.trial))
    driver.probe(prereg.neutral_probe)
    driver.paste_reply(next_sample(driver.trial))
    return driver
