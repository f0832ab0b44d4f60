# From the repository's root: docker build --file deploy/Dockerfile --tag bloomlink:0.2.0 .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY common common
COPY owner owner
COPY linker linker
COPY analyst analyst
COPY lab lab
RUN python -m venv /opt/bloomlink && /opt/bloomlink/bin/pip install --no-cache-dir .

FROM python:3.11-slim
COPY --from=build /opt/bloomlink /opt/bloomlink
# A new volume takes the owner of its mount point. Those under /mnt are for compose.yaml.
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin bloomlink \
    && install -d -o 10001 -g 10001 -m 0700 /var/lib/bloomlink /work /mnt/a /mnt/b /mnt/c /mnt/post
# Kernels are compiled for the host's CPU on first use, and need a folder that can be written.
ENV PATH=/opt/bloomlink/bin:$PATH \
    BLOOMLINK_STATE=/var/lib/bloomlink/state \
    NUMBA_CACHE_DIR=/var/lib/bloomlink/compiled
USER 10001:10001
WORKDIR /work
VOLUME ["/var/lib/bloomlink"]
EXPOSE 7443
HEALTHCHECK --interval=30s --timeout=15s --start-period=30s CMD ["linker", "health"]
CMD ["linker", "serve", "--listen", "0.0.0.0:7443"]
