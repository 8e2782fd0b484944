"""What surrounds the features: menus, docks, the start page and preferences."""
