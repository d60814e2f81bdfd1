"""One file for each kind of finding. Each is a pure function of a package and its traces."""
