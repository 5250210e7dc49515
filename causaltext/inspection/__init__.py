"""A first look at an export: what each column holds, its likely role, and a command to start from."""
