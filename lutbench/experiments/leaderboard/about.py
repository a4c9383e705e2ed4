"""The about file: the words, sections, claims and times that let a leaderboard be read on its own."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from lutbench.errors import LutbenchError
from lutbench.spec.yaml_files import plain_numbers, read_yaml

ABOUT_FILE = "about.yaml"


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Claim(_Entry):
    """That `row` scores better than `against` by `metric`."""

    text: str
    row: str
    against: str
    metric: str = "psnr"
    #: The difference that its authors report.
    published: float | None = None


class Section(_Entry):
    dataset: str
    title: str
    text: str = ""
    baseline: str | None = None
    #: By default, those that no other section of its dataset lists, and its baseline.
    rows: list[str] = []
    claims: list[Claim] = []
    timed: bool = False


class Method(_Entry):
    text: str
    #: In place of what its results record, which may be long.
    trained_on: str | None = None


class Picture(_Entry):
    file: Path
    caption: str


class About(_Entry):
    """docs/leaderboard.md describes each field."""

    version: Literal[1] = 1
    title: str = "Leaderboard"
    introduction: list[str] = []
    pictures: list[Picture] = []
    caveats: list[str] = []
    sections: list[Section] = []
    methods: dict[str, Method] = {}
    command: str | None = None
    times: Path | None = None
    all_published: bool = False
    references: list[str] = []

    @model_validator(mode="after")
    def _times_exist(self) -> Self:
        if self.times is None and any(section.timed for section in self.sections):
            raise ValueError("a section is timed, so `times` must name a folder")
        return self


def read_about(path: Path) -> About:
    """With its paths taken from its own folder."""
    try:
        about = About.model_validate(plain_numbers(read_yaml(path)))
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{part}: " for part in fault["loc"])
        raise LutbenchError(f"{path}: {where}{fault['msg'].removeprefix('Value error, ')}") from error
    pictures = [picture.model_copy(update={"file": path.parent / picture.file}) for picture in about.pictures]
    return about.model_copy(update={"pictures": pictures, "times": about.times and path.parent / about.times})
