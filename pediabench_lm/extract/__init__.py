"""From a reply's text to the answer it gives. Pure, and never shown the key."""
