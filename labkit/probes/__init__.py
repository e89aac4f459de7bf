"""Call a student's function and watch what it does.

Under the grader a probe runs in the student's process, so it takes and returns plain data. It
observes; it never decides.
"""
