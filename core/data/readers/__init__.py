"""One module for each kind of data file; `registry` picks among them."""
