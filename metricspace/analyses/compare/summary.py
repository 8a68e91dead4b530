"""A comparison's verdict in sentences."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from metricspace.metrics.registry import Metric
from metricspace.wording import about, listed, listing, significant


def summarize(
    sides: pd.DataFrame, differences: pd.DataFrame, metrics: Mapping[str, Metric], of_goal: str
) -> str:
    """Say where the first side wins or loses against each other one, or what would settle it.

    The metric `of_goal`, if there is one, is named even where it has no winner.
    """
    names, judged = "“" + sides["name"] + "”", differences.dropna(subset="p")
    own = judged[judged["first"] == sides.index[0]]
    if own.empty:
        return "These models cannot be compared on these metrics, which are undefined for them."
    is_open = own["winner"].eq("").groupby(own["second"]).transform("all")
    sentences = [
        *(
            _verdict(pair, names, metrics, of_goal)
            for _, pair in own[~is_open].groupby("second", sort=False)
        ),
        *_no_winner(own[is_open], names, metrics),
        *_among_the_others(judged.drop(own.index), names),
    ]
    return " ".join(sentences)


def name_metrics(ids: Iterable[str], metrics: Mapping[str, Metric]) -> str:
    """List a few of the compared metrics by name, or count them."""
    names = [metrics[each].in_sentence for each in ids]
    if len(names) <= 3:
        return listing(names)
    return f"all {len(names)} metrics" if len(names) == len(metrics) else listed(names, 2, str)


def what_is_needed(rows_needed: float, seeds_needed: float) -> str:
    """As in "about 12 seeds and 4,000 test rows". Empty if neither is known to be lacking."""
    counts = {"seeds": seeds_needed, "test rows": rows_needed}
    lacking = [f"{about(count)} {noun}" for noun, count in counts.items() if pd.notna(count)]
    return f"about {listing(lacking)}" if lacking else ""


def _verdict(
    pair: pd.DataFrame, names: pd.Series, metrics: Mapping[str, Metric], of_goal: str
) -> str:
    both = pair.iloc[0][["first", "second"]]
    won = {side: pair.loc[pair["winner"] == side, "metric"] for side in both}
    ahead, behind = sorted(won, key=lambda side: -len(won[side]))
    wins, losses = (name_metrics(won[side], metrics) for side in (ahead, behind))
    verdict = f"{names[ahead]} is significantly better than {names[behind]} on {wins}"
    if losses:
        verdict += f", and worse on {losses}"
    if pair.loc[pair["metric"] == of_goal, "winner"].eq("").any():
        verdict += f", but not on {metrics[of_goal].in_sentence}"
    return f"{verdict}."


def _no_winner(
    table: pd.DataFrame, names: pd.Series, metrics: Mapping[str, Metric]
) -> Iterator[str]:
    on = name_metrics(metrics, metrics) if len(metrics) == 1 else "these metrics"
    is_tied = table["tied"].groupby(table["second"], sort=False).all()
    if is_tied.any():
        yield f"{names.iloc[0]} ties with {listing(list(names[is_tied.index[is_tied]]))} on {on}."
    if is_tied.all():
        return
    others = " or ".join(names[is_tied.index[~is_tied]])
    yield f"{names.iloc[0]} is not significantly different from {others} on {on}."
    closest = table[~table["tied"]].sort_values("p", kind="stable").iloc[0]
    gain = closest["difference"] * metrics[closest["metric"]].sign
    ahead, behind = names[[closest["first"], closest["second"]][:: 1 if gain >= 0 else -1]]
    possible = (
        f"{ahead} could still be up to {significant(abs(gain) + closest['margin'])} better"
        + f" than {behind}" * (len(names) > 2)
        + f" on {metrics[closest['metric']].in_sentence}" * (len(metrics) > 1)
    )
    if lacking := what_is_needed(closest["rows_needed"], closest["seeds_needed"]):
        yield f"{possible}; detecting its lead of {significant(abs(gain))} would take {lacking}."
    else:
        yield f"{possible}, or as much worse."


def _among_the_others(table: pd.DataFrame, names: pd.Series) -> Iterator[str]:
    won = table[table["winner"] != ""]
    losers = won["first"].where(won["winner"] == won["second"], won["second"])
    beaten = losers.map(names).groupby(won["winner"].map(names), sort=False).unique()
    if len(beaten):
        wins = "; ".join(f"{winner} beats {listing(list(own))}" for winner, own in beaten.items())
        yield f"Among the others, on at least one metric: {wins}."
