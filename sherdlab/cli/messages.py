"""What the commands print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from sherdlab import Report, Review, Skipped


def _counted(count: int, noun: str) -> str:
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
    typer.echo(f"Exported {_counted(report.drawings, 'drawing')} from {_counted(report.pages, 'page')} to {report.out}")
    if report.waiting:
        typer.echo(f"Left out {_counted(report.waiting, 'page')} that nobody has submitted.")


def say_review(review: "Review", export_command: str) -> None:
    say_skipped(review.skipped)
    typer.echo(
        f"Label Studio is ready with {_counted(review.pages, 'page')}.\n\n"
        f"  Open      {review.project_url}\n"
        f"  Email     {review.email}\n"
        f"  Password  {review.password}\n\n"
        f"Export what you have submitted, now or later:\n\n  {export_command}\n\n"
        "Press Ctrl-C to stop. The same command resumes."
    )
