"""The pages of Wikipedia that have changed since a snapshot was built. `vinculum.wikipedia` finds them."""
