"""The message of a failure, from the command's result file."""

from __future__ import annotations

import math
import textwrap
from typing import Any

from flipfold.testing._declaration import Declaration
from flipfold.testing._sample import sample

LARGE = 1 << 16
HOW = {"fail": "breaks", "crash": "crashed, under", "timeout": "hung, under"}


def _block(title: str, text: str) -> list[str]:
    """What the function printed stays text, whatever control characters it has."""
    shown = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text.strip("\n"))
    return ["", title, textwrap.indent(shown, "    ")] if shown else []


def _describe(row: Any, finding: Any, declared: Declaration) -> list[str]:
    lines = [f"{declared.name} {HOW[finding['verdict']]} {row['clause']} ({row['spec']})"]
    lines += _block("The input, shrunk:", "\n".join(sample(finding["case"], declared)))
    lines += _block("What went wrong:", finding["detail"])
    if finding.get("recurrence") == "stateful":
        lines += _block(
            "It passes alone, and fails after these calls:", "\n".join(finding["after"])
        )
    elif "recurrence" in finding:
        lines += ["", "It passed when it was run again, so it is flaky."]
    lines += _block("It printed:", finding["log"])
    lines += _block("The clause:", row["statement"])
    if row["differences"]:
        names = " or ".join(f"differences=[{name!r}]" for name in row["differences"])
        lines += ["", f"If it follows another convention on purpose, say so with {names}."]
    return [*lines, "", f"As a case line: {finding['case']}"]


def _first_failure(results: Any) -> tuple[Any, Any]:
    """In the spec's order. The run stops at one, but each worker may have had one."""
    return next(
        (row, finding)
        for row in results["conformance"]
        for finding in row.get("findings", [])
        if finding["verdict"] in HOW
    )


def may_only_be_slow(results: Any) -> bool:
    """Whether the failure is a timeout that a large array or a busy machine could explain."""
    _, finding = _first_failure(results)
    shape = finding["case"].partition("[")[2].partition("]")[0]
    elements = math.prod(int(extent) for extent in shape.split(",") if extent)
    return finding["verdict"] == "timeout" and (elements >= LARGE or "recurrence" in finding)


def describe_failure(results: Any, declared: Declaration) -> str:
    return "\n".join(_describe(*_first_failure(results), declared))


def describe_variance(found: Any, declared: Declaration) -> str:
    """Of a probe's row whose `batch_invariant` is not true."""
    field = next((key for key in ("repeatable", "batch_invariant") if found[key] is False), None)
    if field is None:
        lines = [f"{declared.name} was not shown to be batch-invariant on {found['case']}"]
        return "\n".join(lines + _block("Because:", "\n".join(found["notes"])))

    if field == "repeatable":
        head = "gives other bits when a call is repeated"
    elif found["first_batch"] is None:
        head = "is not batch-invariant"
    else:
        head = f"is not batch-invariant: its bits change at a batch of {found['first_batch']}"
    where = "" if declared.library == "numpy" else f", library='torch', device={declared.device!r}"
    calls = [
        f"x = case_input({one['case']!r}{where})  # result {one['output']} is {one['value']}"
        for one in found["replays"][field]
    ]
    lines = [f"{declared.name} {head}, on {found['case']}"]
    lines += _block("These two results have the same terms:", "\n".join(calls))
    return "\n".join(lines + _block("Notes:", "\n".join(found["notes"])))
