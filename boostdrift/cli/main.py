"""The commands. Each imports what it needs when it runs, so that --help is quick."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from boostdrift.cli.cache import cache
from boostdrift.cli.init import init
from boostdrift.support.errors import UserError, exit_on_error

app = typer.Typer(
    help="Can I merge this library upgrade, and what does it do to my models?",
    epilog="Exit status: 0 for a pass, 1 for a fail or a review, 2 if the check could not be made.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

ABOUT_COMMAND = (
    "After `--`, give your training command, such as `-- python train.py`. It is run as written, "
    "several times and in isolation: it has no network, and nothing that it writes lasts. Without "
    "a command, boostdrift.yaml or params.yaml says what to judge."
)


class WithCommand(TyperCommand):
    """Keeps the words after `--` apart from the arguments before it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[cut + 1 :] if "--" in args else None
        return super().parse_args(ctx, args[:cut])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


Only = Annotated[
    list[str] | None, _option("GLOB", "Only the ids that match, such as 'families/*'. Repeatable.")
]
Python = Annotated[str | None, _option("X", "The Python for both sides, such as 3.12.")]
LockFile = Annotated[str | None, _option("FILE", "The lock to install from, if there are several.")]
Json = Annotated[Path | None, _option("FILE", "Also write JSON.")]
Markdown = Annotated[Path | None, _option("FILE", "Also write Markdown, for a pull request.")]
Html = Annotated[Path | None, _option("FILE", "Also write a page with charts.")]
From = Annotated[
    list[str] | None,
    _option("PIN", "A pin to start from, in place of the lock's. Repeatable.", "--from"),
]
Network = Annotated[
    bool, typer.Option("--network", help="Let the command use the network, which is otherwise off.")
]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show every case and detail.")]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"boostdrift {version('boostdrift')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _settings(ctx: typer.Context) -> tuple[Any, Any]:
    """The request and the outputs, from the options that the checks share."""
    from boostdrift.report.outputs import Outputs
    from boostdrift.sides.request import Request

    given = ctx.params
    if ctx.meta["command"] == []:
        raise UserError("give a command after `--`, such as: -- python train.py")
    files = [Path(given[name]) if given[name] else None for name in ("json", "md", "html")]
    request = Request(
        command=ctx.meta["command"] or [],
        from_pins=list(given.get("from_pins") or ()),
        python=given["python"],
        lock=given["lock"],
        only=list(given["only"] or ()),
        describe=bool(given["verbose"] or given["html"]),
        network=given["network"],
    )
    return request, Outputs(files[0], files[1], files[2], given["verbose"])


@app.command(cls=WithCommand, epilog=ABOUT_COMMAND)
def compare(
    ctx: typer.Context,
    rev: Annotated[
        str | None, typer.Argument(help="Default: where this branch left the main branch.")
    ] = None,
    python: Python = None,
    lock: LockFile = None,
    only: Only = None,
    network: Network = False,
    json: Json = None,
    md: Markdown = None,
    html: Html = None,
    verbose: Verbose = False,
) -> None:
    """Judge the files in this checkout against a Git revision."""
    with exit_on_error():
        from boostdrift.cli import checks

        checks.compare(rev, *_settings(ctx))


@app.command("try", cls=WithCommand, epilog=ABOUT_COMMAND)
def try_pins(
    ctx: typer.Context,
    pins: Annotated[list[str], typer.Argument(metavar="PIN...", help="Such as xgboost==3.3.0.")],
    from_pins: From = None,
    python: Python = None,
    lock: LockFile = None,
    only: Only = None,
    network: Network = False,
    json: Json = None,
    md: Markdown = None,
    html: Html = None,
    verbose: Verbose = False,
) -> None:
    """Judge an upgrade without changing the project or its environment."""
    with exit_on_error():
        from boostdrift.cli import checks

        checks.try_pins(pins, *_settings(ctx))


@app.command(cls=WithCommand, epilog=ABOUT_COMMAND)
def upgrade(
    ctx: typer.Context,
    packages: Annotated[
        list[str] | None, typer.Argument(metavar="[PACKAGE]...", help="Default: every package.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Search and report, but leave the lock as it is.")
    ] = False,
    python: Python = None,
    lock: LockFile = None,
    only: Only = None,
    network: Network = False,
    json: Json = None,
    md: Markdown = None,
    html: Html = None,
    verbose: Verbose = False,
) -> None:
    """Write the newest lock that passes, and say what was held back and why."""
    with exit_on_error():
        from boostdrift.cli import checks

        checks.upgrade(packages or [], dry_run, *_settings(ctx))


@app.command(cls=WithCommand, epilog=ABOUT_COMMAND)
def history(
    ctx: typer.Context,
    package: str,
    first: str,
    last: str,
    bisect: Annotated[
        bool, typer.Option("--bisect", help="Find one step with few installs.")
    ] = False,
    from_pins: From = None,
    python: Python = None,
    lock: LockFile = None,
    only: Only = None,
    network: Network = False,
    json: Json = None,
    md: Markdown = None,
    html: Html = None,
    verbose: Verbose = False,
) -> None:
    """Judge each release of a package against the first, and name the newest that passes."""
    with exit_on_error():
        from boostdrift.cli import checks

        checks.history(package, (first, last), bisect, *_settings(ctx))


@app.command()
def tune(only: Only = None) -> None:
    """Run the cases marked `when: tune`, and print each search's winner."""
    with exit_on_error():
        from boostdrift.cli.tune import run_requested

        run_requested(only or [])


app.command()(init)
app.command()(cache)
