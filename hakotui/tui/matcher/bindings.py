"""The matcher screen's keys."""

from textual.binding import Binding, BindingType


def _key(key: str, action: str, label: str, name: str, tooltip: str) -> Binding:
    """A key without a `label` is in the help, but not in the key bar."""
    return Binding(
        key, action, label or tooltip, show=bool(label), tooltip=tooltip, id=f"matcher.{name}"
    )


BINDINGS: list[BindingType] = [
    _key("slash", "ask", "Ask", "ask", "Match a phrase of your own"),
    _key("w", "gaps", "Gaps", "gaps", "World gaps: what to add to the scenario"),
    _key("plus,equals_sign", "step(1)", "Stricter", "stricter", "Raise the threshold"),
    _key("minus", "step(-1)", "", "looser", "Lower the threshold"),
    _key("y", "label('right')", "Right", "right", "Label the suggestion right"),
    _key("n", "label('wrong')", "Wrong", "wrong", "Label the suggestion wrong"),
    _key("x", "label('no_such_object')", "None", "absent", "Label: no such object"),
    _key("o", "pick", "", "other", "Label: choose the object that was meant"),
    _key("u", "label('cleared')", "", "unlabel", "Remove the label"),
    _key("b", "next_matcher", "", "method", "Switch between default and baseline"),
    _key("e", "embeddings", "", "embeddings", "Embeddings on or off (downloads a model once)"),
    _key("t", "toggle_grid", "Grid", "grid", "Threshold grid or details, on a small screen"),
]
