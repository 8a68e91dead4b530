"""Flask: settings, access and the JSON API."""
