"""Writing a video plan's files, a clip at a time."""

from pathlib import Path

from causal_gensim.formats.disk_space import check_disk_space
from causal_gensim.formats.frames import write_forecast, write_input
from causal_gensim.releases.jobs import Job, JobResult, JobRunner
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.tasks.base import Printout
from causal_gensim.tasks.video.planning import VideoPlan
from causal_gensim.tasks.video.previews import CLIPS, write_previews
from causal_gensim.tasks.video.stream import STREAM, stream_sizes
from causal_gensim.tasks.video.truth import (
    FACTORS_FILE,
    factor_lines,
    participant_texts,
    video_summary,
    video_truth,
)


def write(plan: VideoPlan, runner: JobRunner) -> None:
    video, clips = plan.video, plan.clips()
    frames = len(clips) * video.clip_frames
    if plan.model:  # The oracle's forecasts.
        frames += plan.steps * video.horizon
    size = frames * 4 * video.size**2
    check_disk_space(runner.root, size, lambda: size - runner.bytes_written(), begun=runner.begun)
    runner.run(_write_clip, [Job(folder, k, 1) for folder, k in clips])
    if plan.model:
        with (runner.root / FACTORS_FILE).open("w", encoding="utf-8", newline="") as file:
            file.writelines(factor_lines(plan))
    if shown := [plan.clip(*clip).frames() for clip in clips[:CLIPS] if clip[0] != STREAM]:
        write_previews(shown, runner.root / "public")
    runner.finish(video_truth(plan) | participant_texts(plan), video_summary(plan))
    (runner.root / "public/starting_kit/predict.sh").chmod(0o755)


def _write_clip(plan: VideoPlan, job: Job, folder: Path) -> JobResult:
    for name, frames, times in plan.files(job.name, job.number):
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if times is None:
            write_forecast(path, frames)
        else:
            write_input(path, frames, times)
    return JobResult(None)


def describe(release: StoredRelease) -> Printout:
    stream = stream_sizes(release)
    return [
        f"Built {release.path}: {stream.train_clips:,} training clips, and a stream of "
        f"{stream.steps:,} steps, {len(stream.manipulated_steps):,} of them manipulated."
    ]
