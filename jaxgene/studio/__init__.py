"""The studio: a local web app to watch runs, stage fights and design creatures."""
