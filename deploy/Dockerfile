# From the top of the clone: docker build -f deploy/Dockerfile -t livemedbench .
FROM python:3.14-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/livemedbench \
    && /opt/livemedbench/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.14-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /data livemedbench \
    && install -d -m 700 -o livemedbench -g livemedbench /data
COPY --from=build /opt/livemedbench /opt/livemedbench
ENV PATH=/opt/livemedbench/bin:$PATH
ENV LIVEMEDBENCH_HOME=/data
ENV LIVEMEDBENCH_SITE__HOST=0.0.0.0
USER 10001:10001
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=5m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
CMD ["livemedbench", "serve"]
