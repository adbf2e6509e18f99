"""One folder for each kind of task. `base` says what a task must answer."""
