"""Pictures that are labelled with boxes."""
