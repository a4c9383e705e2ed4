"""Networks over whole videos and large frames. Needs no Lightning."""
