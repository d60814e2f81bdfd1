"""The stores whose loss would hurt: where they lie, so that no cleaning of the working tree deletes them."""
