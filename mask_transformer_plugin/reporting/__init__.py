"""The HTML page that shows why each word changed."""
