"""What can be done with any release, whatever its task."""
