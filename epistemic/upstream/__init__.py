"""ARAs that build on one another: `use` pins another ARA under upstream/, and `update` moves the pin."""
