"""A person against an agent, in the terminal or in the browser."""
