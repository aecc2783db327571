"""What an ARA is made of: entries, links and diagnostics. No I/O."""
