"""What is shown to people: pages, pictures, progress, and the keys of results."""
