"""The Code tab: a page that the live preview serves to the author."""
