"""Evidence files as tables whose rows know their lines."""
