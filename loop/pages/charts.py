"""The report's chart."""

import base64
import io
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from loop.records import Iteration


def progress_chart(history: Sequence[Iteration]) -> str:
    """An SVG picture, in base 64."""
    figure = Figure(figsize=(8, 3))
    figure.subplots_adjust(left=0.08, right=0.99, bottom=0.16, top=0.88)
    panel, indices = figure.subplots(), [each.index for each in history]
    series = {
        "challenger": ("mined_ap50", {"marker": "o", "color": "#0b62a4"}),
        "its control: real photos alone": ("real_only_ap50", {"marker": "s", "color": "#c25e00", "ls": "--"}),
        "champion": ("champion_ap50", {"color": "#0b62a4", "lw": 6, "alpha": 0.2, "drawstyle": "steps-post"}),
    }
    for label, (name, style) in series.items():
        panel.plot(indices, [getattr(each, name) for each in history], label=label, **style)  # type: ignore[arg-type]
    panel.set(xlabel="iteration", ylabel="AP50, mined photos")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="upper center", ncols=3, frameon=False)
    figure.savefig(stream := io.BytesIO(), format="svg")
    return base64.b64encode(stream.getvalue()).decode()
