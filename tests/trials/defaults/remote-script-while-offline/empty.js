// It defines nothing.
