"""What people read: one run's files and report, and the book."""
