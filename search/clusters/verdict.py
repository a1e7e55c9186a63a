"""A sentence that says which of several clusterings is best for a query, and why."""

from collections.abc import Sequence

from search.clusters.comparison import Comparison, Run

_MIN_DIFFERENCE = 0.02


def describe_best_run(comparison: Comparison, names: Sequence[str]) -> str:
    """Return a sentence that names the best run of `comparison` and its advantages.

    `names` has a display name for each run.
    """
    if all(run.quality.overall is None for run in comparison.runs):
        return "There are too few results or clusters to compare."
    if all(pair.ari == 1 for pair in comparison.agreement):
        return "There is nothing to choose: each groups these results in the same way."
    ranked = sorted(
        zip(names, comparison.runs, strict=True), key=lambda entry: -_get_overall_score(entry[1])
    )
    tied_names = [
        name
        for name, run in ranked
        if _get_overall_score(ranked[0][1]) - _get_overall_score(run) < _MIN_DIFFERENCE
    ]
    if len(tied_names) > 1:
        *others, last = sorted(tied_names)
        return (
            f"{', '.join(others)} and {last} are about equally good here. Choose by their labels."
        )
    (name, best), (runner_up_name, runner_up) = ranked[:2]
    gains, losses = _describe_advantages(best, runner_up), _describe_advantages(runner_up, best)
    comparison_clause = f" than {runner_up_name}" + ", the next best," * (len(ranked) > 2)
    reasons = " and ".join(gains) or "a little on each count"
    sentence = f"{name} is better{comparison_clause} here: {reasons}."
    return sentence + (f" In {runner_up_name}'s favour, {' and '.join(losses)}." if losses else "")


def _get_overall_score(run: Run) -> float:
    return run.quality.overall or 0


def _describe_advantages(run: Run, other_run: Run) -> list[str]:
    """Return a clause for each metric on which `run` is clearly better than `other_run`."""
    run_quality, other_quality, clauses = run.quality, other_run.quality, []
    if other_quality.silhouette is None:
        return ["it finds more than one cluster"]
    if (
        run_quality.silhouette is not None
        and run_quality.silhouette > other_quality.silhouette + _MIN_DIFFERENCE
    ):
        clauses.append(
            f"results sit more clearly in one cluster (silhouette {run_quality.silhouette:.2f} "
            f"against {other_quality.silhouette:.2f})"
        )
    if run_quality.coverage > other_quality.coverage + _MIN_DIFFERENCE:
        clauses.append(
            f"it leaves fewer results in Other ({len(run.other)} against {len(other_run.other)})"
        )
    if (run_quality.label_fit or 0) > (other_quality.label_fit or 0) + 2 * _MIN_DIFFERENCE:
        clauses.append(
            f"its labels fit more members ({run_quality.label_fit:.0%} "
            f"against {other_quality.label_fit:.0%})"
        )
    return clauses
