"""The default video beside the real See.4C clips, what its clamps are worth, and its costs."""

import tempfile
import time
from pathlib import Path

import numpy as np
from timing import best_times, command, header, row

import causal_gensim as cg
from causal_gensim.recipes.loading import read_recipe
from causal_gensim.tasks.registry import plan_of

REAL_CURVE = np.array([0.0092, 0.0140, 0.0180, 0.0213, 0.0241, 0.0266, 0.0288, 0.0307])
PAST = 8


def plan(seed):
    return plan_of(read_recipe("video", {"seed": seed}))[1]


def without_cross_edges(clips):
    """Fit each true factor to its own past alone."""
    runs, made = np.array([clip.factors for clip in clips]), {}
    for name, values in zip(clips[0].model.mechanisms, runs.swapaxes(0, 1), strict=True):
        past = np.stack([values[:, PAST - k : -k].ravel() for k in range(1, PAST + 1)], axis=1)
        weights, misses, *_ = np.linalg.lstsq(past, values[:, PAST:].ravel())
        noise = cg.Normal(sd=np.sqrt(misses[0] / len(past)))
        made[name] = cg.Lagged({name: dict(enumerate(weights, 1))}, noise=noise)
    return cg.LaggedModel(made)


def figures(seed):
    made = plan(seed)
    clips = [made.clip(*place).twin() for place in made.clips()]
    frames = np.array([clip.frames() for clip in clips])
    curve = [np.sqrt(((frames[:, h:] - frames[:, :-h]) ** 2).mean()) for h in range(1, 9)]
    blind, errors = without_cross_edges(clips[:200]), np.zeros(3)
    for clip, seen in zip(clips[200:], frames[200:], strict=True):
        for t in (101, 109, 117):
            own = clip.expected(
                blind, clip.factors[:, t - PAST : t], t, 8, clip.stream.child(""), 64
            )
            forecasts = clip.oracle(t, 8, 64), seen[t - 1], own
            errors += [((seen[t : t + 8] - forecast) ** 2).mean() for forecast in forecasts]
    ratios = curve / REAL_CURVE
    return (
        ratios.min(),
        ratios.max(),
        frames.mean(),
        frames.std(),
        *(1 - np.sqrt(errors[0] / errors[1:])),
    )


def likeness():
    runs = np.array([figures(seed) for seed in range(1, 6)])
    header("Figure", "Real", "Ours, over five seeds")
    for name, real, values in (
        ("Persistence RMSE at horizons 1 to 8, over the real", 1, runs[:, :2]),
        ("Pixel mean", 0.414, runs[:, 2]),
        ("Pixel standard deviation", 0.207, runs[:, 3]),
        ("Share of persistence's RMSE that the oracle saves", "", runs[:, 4]),
        ("The same against true factors without cross edges", "", runs[:, 5]),
    ):
        row(name, real, f"{values.min():.2f} to {values.max():.2f}")


def clamp_figures(seed):
    with tempfile.TemporaryDirectory() as folder:
        keys = {"video.rollouts": 4}  # Only the oracle needs more, and it has no part in this.
        audit = cg.audit(cg.build("video", f"{folder}/video", seed=seed, overrides=keys, workers=1))
    worth, forecasts = audit["clamps"], audit["forecasts"]
    natural = [forecasts[name]["natural_rmse"] for name in ("pixels alone", "persistence")]
    disclosed = [forecasts[name]["disclosed_rmse"] for name in ("pixels and clamps", "persistence")]
    return (
        worth["disclosed_saving"],
        worth["stream_saving"],
        worth["gain"] / worth["gain_error"],
        1 - disclosed[0] / disclosed[1],
        1 - natural[0] / natural[1],
        all(check["status"] == "pass" for check in audit["checks"] if check["check"] != "seed"),
    )


def clamps():
    seeds = range(11, 21)  # Neither the forecaster nor the preset was tuned on these.
    *runs, passed = np.array([clamp_figures(seed) for seed in seeds]).T
    header("The forecaster that sees only `public/`", "Over ten seeds")
    names = (
        "Share of its RMSE in the disclosed steps that the clamps save",
        "The same over the whole stream",
        "That gain, in standard errors",
        "Share of persistence's RMSE that it saves in the disclosed steps",
        "The same in natural steps",
    )
    for name, values in zip(names, runs, strict=True):
        row(name, f"{values.min():.2f} to {values.max():.2f}")
    print(f"\nThe audit's checks of the clamps pass on {passed.sum():.0f} of {len(passed)} seeds.")


def speed():
    made = plan(0)
    (seconds,) = best_times(lambda: [made.clip("Xm1", k).frames() for k in range(100)])
    header("Video, one thread", "Measured")
    row("Frames a second", f"{12_500 / seconds:,.0f}")
    with tempfile.TemporaryDirectory() as folder:
        seconds, peak = command("build", "video", "-o", f"{folder}/video", "--workers", 1)
        row("`gensim build video`", f"{seconds:.0f} s, {peak:.0f} MB")
        Path(folder, "code").mkdir()
        script = f'cp {folder}/video/private/oracle/Y0.h5 "$3/Y$1.h5"; : > "$3/Y$1.ready"'
        Path(folder, "code/predict.sh").write_text(script)
        start = time.perf_counter()
        used = cg.run(f"{folder}/video", f"{folder}/code")["cpu_seconds"]
        own = (time.perf_counter() - start - used) / 600
        row("`gensim run`'s own time for a step", f"{own * 1e3:.1f} ms")


if __name__ == "__main__":
    likeness()
    clamps()
    speed()
