"""Making recordings of real sites, with no credentials in them."""
