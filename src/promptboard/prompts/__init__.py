"""What a prompt is made of: sections, contracts, tools, and its serialisable spec."""
