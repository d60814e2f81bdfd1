"""Uses an extension with no test written, in all the browsers at once, and gives the steps of whatever broke."""
