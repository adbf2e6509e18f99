"""Known-answer cases for other people's scorers."""
