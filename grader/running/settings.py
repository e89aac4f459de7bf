"""How student code is run. docs/confinement.md explains each limit."""

from dataclasses import dataclass

MEGABYTE = 2**20


@dataclass(frozen=True)
class Settings:
    confine: bool = True

    cpu_seconds: float = 10  # for each cell
    wall_seconds: float = 30  # for each cell, asleep or blocked; a wait for a busy CPU is free
    total_seconds: float = 600  # both kinds, for a whole submission; beyond it: not graded
    memory_mb: int = 2048
    processes: int = 64  # threads count too
    file_mb: int = 64
    disk_mb: int = 256
    output_characters: int = 20_000  # text, for each cell
    figures_mb: int = 16  # for a whole submission

    student_packages: tuple[str, ...] = ("labkit",)
    hidden_packages: tuple[str, ...] = ("lib",)
    hidden_paths: tuple[str, ...] = ()
    preload: tuple[str, ...] = ("numpy", "torch", "matplotlib.pyplot", "seaborn", "ipywidgets")
    hidden_markers: tuple[str, str] = ("BEGIN HIDDEN TESTS", "END HIDDEN TESTS")
