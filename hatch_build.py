"""Ships the course inside the wheel, for `grader init`."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CourseTemplate(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install reads the checkout. A copy would go stale, with the answers in it.
        if version == "editable":
            return
        root = Path(self.root)
        found = [*root.glob("source/**/*"), *root.glob("starter/**/*")]
        labs = [path.relative_to(root) for path in found if path.is_file()]
        # Unlike the packages, forced files are not filtered by .gitignore.
        shipped = [path for path in labs if not self.build_config.path_is_excluded(str(path))]
        for path in [*shipped, Path("nbgrader_config.py"), Path(".gitignore")]:
            build_data["force_include"][str(path)] = f"grader/template/{path.as_posix()}"
