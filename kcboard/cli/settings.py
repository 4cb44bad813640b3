"""A command's options, made from a settings dataclass."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any

import typer

from kcboard.cli import output
from kcboard.cli.inputs import parse_names
from studentmodels import InputError
from studentmodels.support.settings import Setting, first_fault, settings_of

Command = Callable[..., None]


@dataclass(frozen=True)
class GivenSettings:
    """The options as typed. A list cannot be split until the log is read, since a name may hold a comma."""

    declared: type
    values: dict[str, Any]

    def resolved(self, known_names: Collection[str]) -> Any:
        lists = {
            each.name: parse_names(self.values[each.name], known_names)
            for each in settings_of(self.declared)
            if each.is_list and self.values.get(each.name) is not None
        }
        return self.declared(**self.values | lists)


def with_settings(declared: type) -> Callable[[Command], Command]:
    """Puts an option for each field in place of the command's `given` parameter, which then receives them."""
    described = settings_of(declared)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**options: Any) -> None:
            values = {each.name: options.pop(each.name) for each in described}
            values |= {name: value.value for name, value in values.items() if isinstance(value, StrEnum)}
            with output.exit_on_bad_input():  # Check the options now, before the wait for a large log.
                early = declared(**{each.name: values[each.name] for each in described if not each.is_list})
                if fault := first_fault(early):
                    raise InputError(fault)
            command(given=GivenSettings(declared, values), **options)

        parameters = [
            parameter
            for own in inspect.signature(command).parameters.values()
            for parameter in (map(_option, described) if own.name == "given" else [own])
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _option(setting: Setting) -> inspect.Parameter:
    choices = {choice: choice for choice in setting.choices or ()} if setting.type is str else None
    kind: Any = StrEnum(setting.name, choices) if choices else setting.type
    metavar = ("MODEL,MODEL" if setting.is_list else "MODEL") if setting.one_of else None
    option = typer.Option(
        help=setting.help, metavar=metavar, case_sensitive=False, show_default=setting.default is not None
    )
    return inspect.Parameter(
        setting.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=setting.default,
        annotation=Annotated[kind | None, option],
    )
