"""Reading scripts: which APIs they reach, and whether they check first."""
