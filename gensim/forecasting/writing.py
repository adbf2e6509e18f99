"""Writing a video plan's files into an empty release folder."""

from collections.abc import Callable
from pathlib import Path

from causal_gensim.forecasting.files import write_forecast, write_input
from causal_gensim.forecasting.plan import STREAM, VideoPlan
from causal_gensim.forecasting.previews import CLIPS, write_previews
from causal_gensim.forecasting.truth import participant_texts, video_summary, video_truth
from causal_gensim.formats.models import model_text
from causal_gensim.formats.text import write_text
from causal_gensim.generators.engine import in_order
from causal_gensim.recipes.loading import recipe_text
from causal_gensim.releases.manifest import write_manifest


def write_video(
    plan: VideoPlan, root: Path, workers: int, progress: Callable[[int, int], None]
) -> None:
    def write(clip: tuple[str, int]) -> None:
        for name, frames, times in plan.files(*clip):
            (path := root / name).parent.mkdir(parents=True, exist_ok=True)
            write_forecast(path, frames) if times is None else write_input(path, frames, times)

    clips = plan.clips()
    for done, _ in enumerate(in_order(write, clips, workers), 1):
        progress(done, len(clips))
    texts = video_truth(plan) | participant_texts(plan)
    texts["private/recipe.yaml"] = recipe_text(plan.recipe)
    if plan.model:
        texts["private/model.json"] = model_text(plan.model)
    (root / "public/starting_kit").mkdir()
    for name, text in texts.items():
        write_text(root / name, text)
    (root / "public/starting_kit/predict.sh").chmod(0o755)
    if shown := [plan.clip(*clip).frames() for clip in clips[:CLIPS] if clip[0] != STREAM]:
        write_previews(shown, root / "public")
    write_manifest(root, video_summary(plan), workers=workers)
