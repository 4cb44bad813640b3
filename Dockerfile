FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 \
    PIP_NO_CACHE_DIR=1 \
    KCBOARD_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/data/compiled

COPY requirements.txt pyproject.toml README.md /source/
COPY kcboard /source/kcboard
COPY evaluation /source/evaluation
COPY registry /source/registry
COPY jobs /source/jobs
COPY studentmodels /source/studentmodels
COPY templates /source/templates
COPY static /source/static
RUN pip install --constraint /source/requirements.txt /source \
    && useradd --create-home kcboard \
    && install --directory --owner kcboard --mode 700 /data

USER kcboard
WORKDIR /data
EXPOSE 8000
CMD ["kcboard", "serve", "--host", "0.0.0.0", "--no-browser"]
