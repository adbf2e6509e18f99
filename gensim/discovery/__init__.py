"""Methods that see only data: the audit's honest causal ones, and its shortcuts."""
