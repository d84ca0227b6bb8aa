"""The only place that meets users' tables: ids, roles, numbers, times and attributes."""
