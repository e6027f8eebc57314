"""The run's files and settings."""

from collections.abc import Sequence

from hakotui.metrics.assessment import Assessment
from hakotui.tui.overview.tab import Entry, OverviewTab, heading
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Text, styled


class DetailsTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__((Column("", 32), Column("")), id="details")

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        run = assessment.run
        sections: dict[str, list[tuple[str, str]]] = {}
        sections["Run"] = [
            ("name", run.name),
            ("read from", ", ".join(file.path.name for file in run.files) or "no turn log"),
            ("gates count", assessment.scope_text),
            *(
                (f"{name}, quiet turns not in the CSV", str(n))
                for name, (_, n) in run.unlisted.items()
            ),
        ]
        sections["Changed thresholds"] = [
            (name, str(value)) for name, value in assessment.changed_thresholds.items()
        ]
        sections["Settings"] = list(run.info.settings.items())
        entries = []
        for title, pairs in sections.items():
            if pairs:
                entries += [
                    heading(styled(title, "bold"), title),
                    *(_pair(*pair) for pair in pairs),
                ]
        return entries


def _pair(name: str, value: str) -> Entry:
    cells: list[Text] = [styled(f"  {name}", "dim"), value] if value else [f"  {name}"]
    return Entry(name, lambda: cells, lambda: [value or name])
