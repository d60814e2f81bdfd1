"""The same steps with two versions of an extension, or two recordings of a site, and what changed between them."""
