"""The history screen's keys and symbols."""

from textual.binding import Binding, BindingType

from hakotui.tui.shell.live_screen import BACK

BINDINGS: list[BindingType] = [
    Binding("m", "choose_metric", "Metric", tooltip="Choose the metric", id="history.metric"),
    Binding(
        "right_square_bracket",
        "step_metric(1)",
        "Next metric",
        show=False,
        id="history.next_metric",
    ),
    Binding(
        "left_square_bracket",
        "step_metric(-1)",
        "Previous metric",
        show=False,
        id="history.previous_metric",
    ),
    Binding(
        "n",
        "go_to_change(1)",
        "Change",
        tooltip="Next change, in any rate",
        id="history.next_change",
    ),
    Binding("N", "go_to_change(-1)", "Previous change", show=False, id="history.previous_change"),
    Binding("l,right", "step(1)", "Next point", show=False, id="history.next_point"),
    Binding("h,left", "step(-1)", "Previous point", show=False, id="history.previous_point"),
    Binding(
        "b",
        "group",
        "Group",
        tooltip="Group by model, scenario, GM version or not",
        id="history.group",
    ),
    Binding(
        "x", "hide", "Hide", tooltip="Hide simulated, tiny or repeated runs", id="history.hide"
    ),
    Binding(
        "c",
        "compare",
        "Compare with the run that it is set against",
        show=False,
        id="history.compare",
    ),
    Binding("p", "pin", "Pin or unpin the baseline", show=False, id="runs.pin"),
    BACK,
]
LEGEND = (
    ("● │", "A run and its 95% interval; a gap has no value"),
    ("◇ ○ =", "A simulated run; a tiny one, of under 5 blocks; one that repeats an earlier run"),
    (
        "↑",
        "A simulated or tiny run far above the scale",
    ),
    ("▲ ▼", "It really rose or fell, against the latest earlier run that is like it"),
    ("M G S", "The model, the GM version or a scenario's hash is new"),
    ("╌ ·· ⚑", "The gate's target; the baseline's value; the baseline"),
)
SHORT_LEGEND = "│ 95%  ◇ simulated  ○ tiny  = repeat  ▲▼ change  M G S new model, GM, scenario"
