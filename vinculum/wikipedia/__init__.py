"""Follow the English Wikipedia, and keep the pages that have changed since a snapshot was built."""
