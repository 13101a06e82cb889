"""One parser for each public set: from its checked files to a `Market`."""
