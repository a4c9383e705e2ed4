"""What goes into a paper: the `table` and the `figure` of a `selection` of results, and a 4D LUT's `slices`."""
