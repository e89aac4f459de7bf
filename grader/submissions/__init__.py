"""From a student's folder to the cells that run: read, choose the notebook, repair it."""
