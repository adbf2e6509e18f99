"""From a recipe to a plan: all that a release will hold, settled before any file is written."""
