"""The options of `boostdrift init`."""

import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from boostdrift.support.errors import UserError, exit_on_error

# Typer would keep only the last value of a repeated option, so each is taken as a list.
Texts = list[str] | None


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")],
    command: Annotated[
        Texts, _option("TEXT", "Your training command. Adds the pull-request check for it.")
    ] = None,
    data: Annotated[Texts, _option("FILE", "A CSV, TSV, Parquet or .xlsx file.")] = None,
    target: Annotated[Texts, _option("COLUMN", "The column to predict.")] = None,
    task: Annotated[Texts, _option("KIND", "regression, binary, multiclass or ranking.")] = None,
    weight: Annotated[Texts, _option("COLUMN", "The rows' weights.")] = None,
    group: Annotated[Texts, _option("COLUMN", "Split so that a group or query is whole.")] = None,
    time: Annotated[Texts, _option("COLUMN", "Split so that the latest rows test.")] = None,
    drop_missing_target: Annotated[
        bool, typer.Option("--drop-missing-target", help="Leave out the rows without a target.")
    ] = False,
    column: Annotated[
        Texts,
        _option("NAME=ROLE", "number, category, boolean, date or ignore. Repeatable."),
    ] = None,
    sheet: Annotated[Texts, _option("NAME", "The workbook's sheet that holds the table.")] = None,
    encoding: Annotated[Texts, _option("NAME", "Such as cp1252. Default: utf-8.")] = None,
    separator: Annotated[Texts, _option("MARK", "The character between a row's cells.")] = None,
    header_row: Annotated[Texts, _option("NUMBER", "The line of the columns' names.")] = None,
    decimal: Annotated[Texts, _option("[COLUMN=]MARK", "The decimal mark: . or ,")] = None,
    date_format: Annotated[Texts, _option("[COLUMN=]FORMAT", "Such as %d/%m/%Y.")] = None,
    latest_year: Annotated[Texts, _option("YEAR", "The last that a two-digit year means.")] = None,
    missing: Annotated[
        Texts,
        _option("[COLUMN=]TEXT", "What marks a gap, in place of NA and the like. Repeatable."),
    ] = None,
) -> None:
    """Add the pull-request check to a repository, or write a pipeline for a table or the study."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column's name may hold letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    with exit_on_error():
        options = {
            "target": target,
            "task": task,
            "weight": weight,
            "group": group,
            "time": time,
            "column": column,
            "drop_missing_target": drop_missing_target or None,
            "sheet": sheet,
            "encoding": encoding,
            "separator": separator,
            "header_row": header_row,
            "latest_year": latest_year,
            "decimal": decimal,
            "date_format": date_format,
            "missing": missing,
        }
        given = {name: value for name, value in options.items() if value not in (None, [])}
        for name, values in (("--command", command), ("--data", data)):
            if len(set(values or [])) > 1:
                raise UserError(f"{name} takes one value. Add further ones to the settings file.")
        if not command:
            from boostdrift.cli.starter.project import start_project

            start_project(folder, Path(data[0]) if data else None, given)
        elif data or given:
            raise UserError("--command runs your own training code, so it takes no table options.")
        else:
            from boostdrift.cli.starter.command import add_command

            add_command(folder, command[0])
