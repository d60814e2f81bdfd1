"""What really differs between two ways of running an extension, once chance and the clock are left out."""
