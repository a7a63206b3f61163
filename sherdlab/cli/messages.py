"""What the commands print."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from sherdlab import Arrival, Evaluation, Merge, Report, Review, Skipped


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def say_error(message: str) -> None:
    typer.secho(message, err=True, fg="red")


def say_skipped(skipped: Sequence["Skipped"]) -> None:
    for entry in skipped:
        typer.secho(f"Skipped {entry}", err=True, fg="yellow")


def say_report(report: "Report") -> None:
    say_skipped(report.skipped)
    for kept in report.kept:
        typer.echo(f"A file of yours stood where the export writes. It is now {kept}")
    typer.echo(f"Exported {counted(report.drawings, 'drawing')} from {counted(report.pages, 'page')} to {report.out}")
    if report.doubts:
        typer.echo(f"{report.out / 'issues.csv'} lists {counted(report.doubts, 'doubt')} to look at.")
    if report.waiting:
        typer.echo(f"Left out {counted(report.waiting, 'page')} that too few people have submitted.")
    if report.disputed:
        typer.echo(f"Left out {counted(report.disputed, 'disputed page')}, for an expert to settle.")


def _for_a_team(review: "Review") -> str:
    lines = [
        f"People a page: {review.overlap}. Anyone who has the invitation can sign up and annotate.\n",
        f"  Invite    {review.invitation_url}",
        f"  Experts   {', '.join(review.experts) or 'none'}",
        *[f"  Disputes  {review.disputes_url}"] * bool(review.disputes_url),
    ]
    return "\n".join(lines) + "\n\n"


def _on_a_server(review: "Review") -> str:
    lines = [
        f"  Experts   {', '.join(review.experts)}",
        *[f"  Disputes  {review.disputes_url}"] * bool(review.disputes_url),
    ]
    if not review.has_smart_rectangle:
        lines.append(
            "\nIt cannot reach this machine, so the smart rectangle is off. --host and --public-url let it in."
        )
    return "\n".join(lines) + "\n\n"


def _login(review: "Review") -> str:
    team = _for_a_team(review) if review.is_shared or review.disputes_url else ""
    return f"  Email     {review.email}\n  Password  {review.password}\n\n{team}"


def say_review(review: "Review", home_url: str, export_command: str) -> None:
    say_skipped(review.skipped)
    typer.echo(
        f"Label Studio is ready with {counted(review.pages, 'page')}.\n\n"
        f"  Home page {home_url}\n"
        f"  Open      {review.project_url}\n"
        f"{_login(review) if review.password else _on_a_server(review)}"
        f"Export what you have submitted, now or later:\n\n  {export_command}\n\n"
        "Press Ctrl-C to stop. The same command resumes."
    )


def say_merge(merge: "Merge", dry_run: bool) -> None:
    for change in merge.changes:
        typer.echo(f"{change.id}  {change.column}: {change.before!r} -> {change.after!r}")
    for change in merge.stale:
        typer.echo(f"{change.id}  {change.column}: kept {change.before!r}, not {change.after!r}")
    say_skipped(merge.skipped)
    counts = f"{counted(len(merge.changes), 'cell')} from {counted(merge.rows, 'row')}"
    typer.echo(f"Would change {counts}." if dry_run else f"Changed {counts}. The next run or export shows them.")
    if merge.stale:
        kept = counted(len(merge.stale), "cell")
        typer.echo(f"Kept {kept} for which the table repeats an earlier export. --overwrite takes those too.")


def say_arrival(arrival: "Arrival", dry_run: bool) -> None:
    say_skipped(arrival.skipped)
    counts = f"{counted(arrival.drawings, 'drawing')} on {counted(arrival.outlined_pages, 'page')}"
    typer.echo(f"Would import {counts}." if dry_run else f"Imported {counts}, for export, train and annotate.")
    if others := arrival.pages - arrival.outlined_pages:
        typer.echo(f"Without outlines, and so still to be reviewed: {counted(others, 'page')}.")


def say_row(name: str, *cells: object, width: int = 14) -> None:
    shown = ("-" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    typer.echo(f"{name:<{width}}" + "".join(f"{cell:>15}" for cell in shown))


def say_evaluation(evaluation: "Evaluation", out: Path) -> None:
    say_skipped(evaluation.skipped)
    on = f"{counted(evaluation.drawings, 'drawing')} on {counted(evaluation.pages, 'page')}"
    typer.echo(f"{evaluation.model_version} at confidence {evaluation.confidence:g}, against {on}\n")
    say_row("", "precision", "recall", "mAP50", "mAP50-95")
    say_row("box", *astuple(evaluation.box))
    say_row("mask", *astuple(evaluation.mask))
    for name, head in evaluation.heads.items():
        say_row(f"\n{name:<14}", "precision", "recall", *(f"as {given}" for given in next(iter(head.counts.values()))))
        for value, given in head.counts.items():
            say_row(f"  {value}", head.precision(value), head.recall(value), *given.values())
    typer.echo(f"\nThe figures and a picture of the mistakes are in {out}")
