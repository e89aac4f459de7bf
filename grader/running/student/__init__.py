"""What runs in the student's process. The judge trusts none of it."""
