"""Sample data, the C that exports share, the icon and the templates' pictures."""
