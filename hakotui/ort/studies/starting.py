"""Storing one of a study's trials, as an ordinary live trial, up to its draw."""

from hakotui.models.chat_discovery import Server
from hakotui.ort.stamps import sha256_of
from hakotui.ort.studies.frozen import prereg_of
from hakotui.ort.studies.study import Slot, Study
from hakotui.ort.trials import events
from hakotui.ort.trials.starting import opening
from hakotui.ort.trials.store import TrialLog


def start_slot(study: Study, slot: Slot, server: Server) -> TrialLog:
    frozen, place = study.frozen, slot.place
    model = next(each for each in study.plan.models if each.label == place.model)
    planned = study.plan.conversations[place.conversation - 1]
    conversation = frozen.conversations[place.conversation - 1]
    chosen = {
        "seed": place.seed,
        "temperature": model.temperature,
        "system_prompt": model.system_prompt,
        "api_key_env": model.api_key_env,
        "reply_tokens": model.reply_tokens or frozen.reply_tokens,
        "context_tokens": model.context_tokens or frozen.context_tokens,
    }
    chat = server.chat(model.name) | {k: value for k, value in chosen.items() if value is not None}
    prereg = prereg_of(
        study.plan, planned, timestamp=frozen.at, embedder=frozen.embedder, chat=chat
    )
    data = prereg.as_bytes()
    has_history = place.arm != "no_history"
    started = events.Started(
        format=2,
        source="live",
        chat=chat,
        title=conversation.title,
        demo=frozen.demo,
        import_notes=conversation.notes if has_history else (),
        study=place,
    )
    first = [
        *opening(started, conversation.messages if has_history else ()),
        events.AnchorFixed(text=planned.anchor, motifs=planned.motifs),
        events.Preregistered(sha256=sha256_of(data), text=data.decode()),
    ]
    if place.arm != "no_detour":
        first.append(events.Drawn(number=study.draw_of(place)))
    return study.store.create(first, slot.id, data)
