"""The tree of processes behind a pool.

warm            started afresh; imports the libraries once
  judge         one for each worker; imports the hidden packages and holds the tests
    spawner     split from the judge before that; only ever forks
      student   one for each run of a submission, confined
"""
