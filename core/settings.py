"""The base of everything that a spec can set."""

import os
from pathlib import Path
from string import Template
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

from freight.core.errors import suggest


class Settings(BaseModel):
    """Frozen keys and values. An unknown key is an error that offers the nearest valid one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, serialize_by_alias=True)

    shorthand: ClassVar[str | None] = None
    """The key that a bare string stands for."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if cls.shorthand and isinstance(given, str | Path):
            return {cls.shorthand: given}
        if isinstance(given, dict):
            valid = {field.alias or name for name, field in cls.model_fields.items()}
            for key in given:
                if key not in valid:
                    context = {"key": str(key), "hint": suggest(str(key), valid - {"use"})}
                    raise PydanticCustomError("unknown_key", 'has no setting "{key}". {hint}', context)
        return given


def _beside_spec(path: Path, info: ValidationInfo) -> Path:
    template = Template(str(path))
    for name in template.get_identifiers():
        if f"${{{name}}}" in template.template and not os.environ.get(name):
            raise ValueError(f"the environment variable {name} is not set. Set it, or write the path out")
    folder: Path = (info.context or {}).get("folder", Path())
    return (folder / Path(template.safe_substitute(os.environ)).expanduser()).resolve()


def _folder_or_hub_name(name: str, info: ValidationInfo) -> str:
    if (info.context or {}).get("saved"):  # Once trained, a scorer may outlive the folder it started from.
        return name
    folder = _beside_spec(Path(name), info)
    if folder.is_dir():
        return str(folder)
    if name.startswith((".", "/", "~", "$")):
        raise ValueError(f"there is no folder {folder}")
    return name


SpecPath = Annotated[Path, AfterValidator(_beside_spec)]
"""A path relative to the spec, with ${VAR} expanded."""

ModelName = Annotated[str, AfterValidator(_folder_or_hub_name)]
"""A folder relative to the spec, or else a name on the Hugging Face hub."""
