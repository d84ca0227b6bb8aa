"""What every job needs: ids, columns, input checks, the model base and its archive."""
