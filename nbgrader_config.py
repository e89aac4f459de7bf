"""The course's settings. docs/grading.md and docs/confinement.md explain them."""

from pathlib import Path
from urllib.parse import quote

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "gaussian-labs"

# nbgrader puts the gradebook's path in a URL, where ? and % have other meanings.
gradebook = str(Path(__file__).resolve().with_name("gradebook.db"))
if "?" in gradebook or "%" in gradebook:
    c.CourseDirectory.db_url = f"sqlite:///{quote(gradebook)}"

# Send nbgrader's commands and formgrader's buttons down the same path as `grader`.
c.GenerateAssignment.exporter_class = "grader.extensions.Release"
c.Autograde.exporter_class = "grader.extensions.Grade"
c.GenerateFeedback.exporter_class = "grader.extensions.Feedback"

# On an exchange, release afresh, and let no odd submission stop the others.
c.ExchangeFactory.release_assignment = "grader.exchange.ReleaseAssignment"
c.ExchangeFactory.collect = "grader.exchange.Collect"
c.ExchangeFactory.release_feedback = "grader.exchange.ReleaseFeedback"
c.ExchangeFactory.list = "grader.exchange.List"

c.Grader.student_packages = ["labkit"]  # students' code may import these
c.Grader.hidden_packages = ["lib"]  # only tests may import these
c.Grader.preload = ["numpy", "torch", "matplotlib.pyplot", "seaborn", "ipywidgets"]
c.Grader.before_release = "lib.rubrics.publish"  # writes the self-check's numbers

# False runs students' code with all your rights. Keep it True for real submissions.
c.Grader.confine = True
# True also runs the cells tagged "illustration": the same marks, more slowly.
c.Grader.all_cells = False

# Limits on a cell. A cell that passes one is stopped or cut short, and the rest still run.
c.Grader.cpu_seconds = 10
c.Grader.wall_seconds = 30
c.Grader.output_characters = 20_000

# Limits on a submission.
c.Grader.total_seconds = 600
c.Grader.memory_mb = 2048
c.Grader.processes = 64
c.Grader.file_mb = 64
c.Grader.disk_mb = 256
c.Grader.figures_mb = 16
c.Grader.submission_mb = 100
c.Grader.submission_files = 2000
c.Grader.notebook_cells = 2000
c.Grader.code_characters = 2_000_000

# A late penalty, once a lab has a due date: a percentage of the marks earned, for each day begun.
c.AssignLatePenalties.plugin_class = "grader.late.DailyPenalty"
c.DailyPenalty.percent_per_day = 0
c.DailyPenalty.grace_minutes = 15

# The zone of a Moodle worksheet's times and of formgrader's. Unset, import uses this computer's.
# c.NbGraderAPI.timezone = "Europe/London"

# `nbgrader export` leaves ungraded work blank, as `grader export` does.
c.ExportApp.plugin_class = "grader.lms.plain_sheet.PlainSheetExport"

c.Handout.name = "gaussian-labs"
c.Handout.requirements = [
    "jupyterlab>=4.2",
    "ipywidgets>=8.1",
    "numpy>=2.1",
    "scipy>=1.15",
    "matplotlib>=3.9",
    "seaborn>=0.13",
    "threadpoolctl>=3.5",
    "psutil>=5.9",
    "torch>=2.10; sys_platform != 'darwin' or platform_machine != 'x86_64'",  # none for Intel Macs
]
c.Handout.advice = """
## Check your answers

The cell under each answer calls `labkit.check`, which says what is wrong. If you are stuck,
`labkit.hint(your_function)` gives a hint, and a stronger one each time. Before you hand in, choose
Kernel > Restart Kernel and Run All Cells: the last cell lists what is left to do.
"""

c.Demo.synthetic_answers = "lib.rubrics.synthetic_answers"
