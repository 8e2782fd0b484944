"""One module for each kind of data file; `table` picks among them."""
