# Grades a course folder from any system that has Docker. docs/confinement.md has the command.
FROM python:3.11-slim

ENV HOME=/home/grader PATH=/opt/grader/bin:$PATH PIP_NO_CACHE_DIR=1
COPY . /project

# An index that has the CPU build of torch saves gigabytes of GPU libraries.
ARG PIP_EXTRA_INDEX_URL

# One layer, so that the mirror which confinement may need shares its files with the installation.
RUN python -m venv /opt/grader \
    && pip install --constraint /project/requirements.txt "/project[cluster]" \
    && mkdir -p "$HOME" \
    && python -P -c "from grader.running import Settings; \
from grader.running.pools.local import prepare_image; prepare_image(Settings())" \
    && chmod -R a+rwX "$HOME"

WORKDIR /course
ENTRYPOINT ["python", "-P", "/project/docker/entrypoint.py"]
CMD ["--help"]
