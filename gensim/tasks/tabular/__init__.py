"""What the tasks whose data are tables share: prediction, graph and series."""
