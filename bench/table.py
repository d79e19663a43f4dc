"""The layout that the benchmarks print in."""

from typing import Iterable, Optional

Figure = Optional[float]  # None if it was not measured


def print_row(label: str, cells: Iterable[str], label_width: int = 12) -> None:
    print(label.ljust(label_width) + "".join(cell.rjust(13) for cell in cells), flush=True)


def print_markdown(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """As it stands in docs/performance.md."""
    heads = list(heads)
    print("| " + " | ".join(heads) + " |\n" + "|---" * len(heads) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def figure(value: Figure) -> str:
    """To three digits at most."""
    if value is None:
        return "-"
    if value < 0.01:
        return "under 0.01"
    if value < 10:
        return f"{value:.2f}" if value < 1 else f"{value:.1f}"
    return f"{float(f'{value:.3g}'):,.0f}"


def ratio(above: Figure, below: Figure) -> Figure:
    return above / below if above and below else None


class Targets:
    """Ratios and their limits. One that could not be measured is a miss."""

    def __init__(self) -> None:
        self.rows: list[tuple[str, str, Figure, bool]] = []

    def at_least(self, what: str, ratio: Figure, limit: float) -> None:
        self.rows.append((what, f"at least {limit:g}", ratio, ratio is not None and ratio >= limit))

    def at_most(self, what: str, ratio: Figure, limit: float) -> None:
        self.rows.append((what, f"at most {limit:g}", ratio, ratio is not None and ratio <= limit))

    def report(self) -> int:
        """Gives the exit status."""
        print_markdown(["Ratio", "Target", "Measured"],
                       ([what, limit, figure(ratio) + ("" if is_met else " (MISSED)")]
                        for what, limit, ratio, is_met in self.rows))
        return int(not all(is_met for *_, is_met in self.rows))
