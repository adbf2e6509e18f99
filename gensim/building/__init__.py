"""Writing a plan to disk, in jobs that can be shared out and resumed, and verifying the result."""
