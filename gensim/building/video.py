"""Writing a video plan's files, a clip at a time."""

from pathlib import Path

from causal_gensim.building.jobs import Job, Made, Site
from causal_gensim.building.previews import CLIPS, write_previews
from causal_gensim.formats.frames import write_forecast, write_input
from causal_gensim.formats.room import check_room
from causal_gensim.planning.video_plan import STREAM, VideoPlan
from causal_gensim.planning.video_truth import (
    FACTORS,
    factor_lines,
    participant_texts,
    video_summary,
    video_truth,
)


def write_video(plan: VideoPlan, site: Site) -> None:
    video, clips = plan.video, plan.clips()
    frames = len(clips) * video.clip_frames + plan.steps * video.horizon * bool(plan.model)
    size = frames * 4 * video.size**2
    check_room(site.root, size, lambda: size - site.bytes_written(), begun=site.begun)
    site.run(_write_clip, [Job(folder, k, 1) for folder, k in clips])
    if plan.model:
        with (site.root / FACTORS).open("w", encoding="utf-8", newline="") as file:
            file.writelines(factor_lines(plan))
    if shown := [plan.clip(*clip).frames() for clip in clips[:CLIPS] if clip[0] != STREAM]:
        write_previews(shown, site.root / "public")
    site.finish(video_truth(plan) | participant_texts(plan), video_summary(plan))
    (site.root / "public/starting_kit/predict.sh").chmod(0o755)


def _write_clip(plan: VideoPlan, job: Job, folder: Path) -> Made:
    for name, frames, times in plan.files(job.name, job.number):
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_forecast(path, frames) if times is None else write_input(path, frames, times)
    return Made(None)
