"""The JSON API. A route reads the request, calls one use case and writes the answer."""
