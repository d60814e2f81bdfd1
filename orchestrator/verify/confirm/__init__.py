"""Whether a finding comes again on a new installation, and with which fewest steps."""
