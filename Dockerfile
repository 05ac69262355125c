# One image for the API, the workers and the sweeper. docker-compose.yml gives each its command.
FROM python:3.11-slim-bookworm AS build

# Build with --build-arg EXTRAS= to leave out photos, video and S3.
ARG EXTRAS=[photos,s3]
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY platform platform
COPY workers workers
COPY cypher cypher
RUN python -m venv /opt/facegraph && /opt/facegraph/bin/pip install --no-cache-dir ".${EXTRAS}"

FROM python:3.11-slim-bookworm

# A new named volume takes its owner and mode from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --home-dir /cache --shell /usr/sbin/nologin facegraph \
    && install --directory --owner facegraph --group facegraph --mode 700 /data /keys /cache
COPY --from=build /opt/facegraph /opt/facegraph
ENV PATH=/opt/facegraph/bin:$PATH \
    FACEGRAPH_HOME=/data \
    FACEGRAPH_CACHE=/cache \
    FACEGRAPH_API_HOST=0.0.0.0 \
    FACEGRAPH_API_PORT=8750 \
    NUMBA_CACHE_DIR=/cache/numba
USER 10001:10001
WORKDIR /data
EXPOSE 8750
CMD ["facegraph", "serve"]
