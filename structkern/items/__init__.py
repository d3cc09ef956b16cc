"""What users hand in, and the flat arrays that it becomes."""
