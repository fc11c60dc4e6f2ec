"""The base of everything that a spec can set."""

import datetime as dt
import os
from pathlib import Path
from string import Template
from typing import Annotated, Any, ClassVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    StringConstraints,
    ValidationInfo,
    model_validator,
)
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from freight.core.contract.errors import suggest
from freight.core.contract.events import notice


class Settings(BaseModel):
    """Frozen keys and values. An unknown key is an error that offers the nearest valid one.

    In a saved run it is only a notice, so that removing a setting strands no folder.
    """

    # A traceback would otherwise quote the input, which may hold a password.
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, serialize_by_alias=True, hide_input_in_errors=True
    )

    shorthand: ClassVar[str | None] = None
    """The key that a bare string stands for."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any, info: ValidationInfo) -> Any:
        if cls.shorthand and (isinstance(given, str | Path) or hasattr(given, "to_csv")):
            return {cls.shorthand: given}
        if isinstance(given, dict):
            valid = {field.alias or name for name, field in cls.model_fields.items()}
            for key in [key for key in given if key not in valid]:
                if not (info.context or {}).get("saved"):
                    context = {"key": str(key), "hint": suggest(str(key), valid - {"use"})}
                    raise PydanticCustomError("unknown_key", 'has no setting "{key}". {hint}', context)
                notice(f'The run was saved with the setting "{key}", which no longer exists. Run its spec again soon.')
            return {key: value for key, value in given.items() if key in valid}
        return given


def expanded(text: str) -> str:
    template = Template(text)
    for name in template.get_identifiers():
        if f"${{{name}}}" in text and not os.environ.get(name):
            raise ValueError(f"the environment variable {name} is not set. Set it, or write the path out")
    return template.safe_substitute(os.environ)


def beside_spec(path: str | Path, folder: Path) -> Path:
    """Links stay links, so that latest.csv can point to another file tomorrow."""
    return Path(os.path.abspath(folder / os.path.expanduser(expanded(str(path)))))  # noqa: PTH100, PTH111


def relative_path(path: str | Path, start: Path) -> str:
    """The way from `start` to the path, or the whole path where there is none, as between two Windows drives."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)  # noqa: PTH100


def spec_folder(info: ValidationInfo) -> Path:
    """The folder from which the paths of the spec that is being validated start."""
    return Path((info.context or {}).get("folder", ""))


def _folder_or_hub_name(name: str, info: ValidationInfo) -> str:
    if (info.context or {}).get("saved"):  # Once trained, a scorer may outlive the folder it started from.
        return name
    folder = beside_spec(name, spec_folder(info))
    if folder.is_dir():
        return str(folder)
    if name.startswith((".", "/", "~", "$")):
        raise ValueError(f"there is no folder {folder}")
    return name


def _written_as_date(given: Any) -> Any:
    if isinstance(given, int | float):
        raise ValueError("write a whole date, such as 2020-01-31")
    return given


Day = Annotated[dt.date, BeforeValidator(_written_as_date)]


class _OneOrMany:
    """Lets a list of one be written without its brackets, and an empty one as null."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        def listed(given: Any) -> Any:
            if given is None:
                return ()
            return [given] if isinstance(given, str | int | float | dict) else given

        return core_schema.no_info_before_validator_function(listed, handler(source))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        many = handler(schema)
        return {"anyOf": [many, many["items"], {"type": "null"}]}


OneOrMany = _OneOrMany()

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[tuple[Name, ...], OneOrMany]

SpecPath = Annotated[Path, AfterValidator(lambda path, info: beside_spec(path, spec_folder(info)))]
"""A path relative to the spec, with ${VAR} expanded."""

ModelName = Annotated[str, AfterValidator(_folder_or_hub_name)]
"""A folder relative to the spec, or else a name on the Hugging Face hub."""
