"""What is in a clip: cuts, bars, blank frames, motion and thumbnails. Free of torch."""
