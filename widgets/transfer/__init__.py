"""What the dialogs for weights from elsewhere show."""
