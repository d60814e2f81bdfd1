"""The projects that `template` starts from."""
