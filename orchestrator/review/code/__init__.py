"""Reading the scripts of a package, bundles and libraries included."""
