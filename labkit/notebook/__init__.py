"""labkit in the student's own notebook, where no answer may block the kernel or stop Run All."""
