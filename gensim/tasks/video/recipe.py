"""The recipe keys of a video."""

from collections.abc import Iterator, Set
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from causal_gensim.recipes.schema import Integer, Names, Recipe, Rows, Section, Share, Unused, lower

MAX_VIDEO_STEPS = 15_000


class VideoClampRecipe(Section):
    kind: Annotated[Literal["hold", "shift"], BeforeValidator(lower)] = "hold"
    share: Share
    factors: Names | None = None
    frames: Annotated[int, Field(ge=1)] = 16
    sd: Annotated[float, Field(gt=0, le=1000)] = 1.0
    disclosed: bool = False


class SceneRecipe(Section):
    footage: str | None = None
    scene: Annotated[Literal["head", "linear"], BeforeValidator(lower)] = "head"
    size: Annotated[int, Field(ge=4, le=256)] = 32
    clip_frames: Annotated[int, Field(ge=4, le=2000)] = 125
    horizon: Annotated[int, Field(ge=1)] = 8
    activity_sd: Annotated[float, Field(ge=0, le=3)] = 0.85
    camera_noise: Annotated[float, Field(ge=0, le=1)] = 0.002
    field_sd: Annotated[float, Field(ge=0, le=1)] = 0.0
    rollouts: Annotated[int, Field(ge=1, le=10_000)] = 64
    clamps: list[VideoClampRecipe] = []
    clamp_training: bool | None = None


class VideoRecipe(Recipe):
    video: SceneRecipe
    steps: Rows | None = None
    train_clips: Annotated[Integer, Field(ge=1, le=100_000)] | None = None

    def unused_keys(self, typed: Set[str | int]) -> Iterator[Unused]:
        yield from super().unused_keys(typed)
        if self.video.footage is not None:
            drawn = ("scene", "activity_sd", "camera_noise", "field_sd", "rollouts", "clamps")
            yield from self.video.changed("with footage", *drawn, "clamp_training", at=("video",))
