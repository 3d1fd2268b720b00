"""Sets of named files as publishers send them: folders, ZIPs and bags."""
