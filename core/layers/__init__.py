"""The layer library. Each layer is declared once, in its family's file; `registry` finds them."""
