"""What really differs between two ways of running an extension, without what is random or depends on the time."""
