"""Progress: a bar on a terminal, or a caller's own function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int, int], None]
"""Takes the work done and the total."""
Progress = Advance | bool | None


@contextmanager
def reporter(progress: Progress, label: str) -> Iterator[Advance]:
    """Yield the function to call. For True it draws a bar, in a terminal or a notebook only."""
    if callable(progress):
        yield progress
        return
    if not (progress is None or isinstance(progress, bool)):
        raise TypeError(f"progress is {progress!r}; use True, or a function of done and total.")
    if progress:
        import rich.console
        import rich.progress

        console = rich.console.Console(stderr=True)
        if console.is_terminal or console.is_jupyter:
            with rich.progress.Progress(console=console, transient=True) as bar:
                task = bar.add_task(label, total=None)
                yield lambda done, total: bar.update(task, completed=done, total=total)
            return
    yield lambda done, total: None
