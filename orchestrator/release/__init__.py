"""What leaves the workspace: zips, unpacked builds, and a window to try them in."""
