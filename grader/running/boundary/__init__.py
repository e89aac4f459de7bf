"""What crosses between the judge and the student's process, and how.

The judge is trusted, so it sends pickles. The student's process sends only plain data.
"""
