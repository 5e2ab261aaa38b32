FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN python -m venv --without-pip /opt/credstream && mkdir /data
# Without the `train` extra there is no TensorFlow: the models run on ONNX Runtime.
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m pip --python /opt/credstream/bin/python install --constraint constraints.txt .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/credstream /opt/credstream
COPY --from=build --chown=10001:10001 /data /data
ENV PATH=/opt/credstream/bin:$PATH \
    CREDSTREAM_HOST=0.0.0.0 \
    CREDSTREAM_PORT=8300 \
    CREDSTREAM_LOG_FORMAT=json \
    CREDSTREAM_X_SPOOL_DIR=/data/spool
# Where `import factchecks` downloads its encoder. The store keeps it from then on.
ENV HF_HOME=/tmp/huggingface
USER 10001:10001
# The default SQLite store and the X source's spool are kept here.
WORKDIR /data
EXPOSE 8300
HEALTHCHECK --interval=30s --timeout=5s --start-period=60s \
    CMD python -c "import http.client as h; c = h.HTTPConnection('127.0.0.1', $CREDSTREAM_PORT); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"
ENTRYPOINT ["credstream"]
CMD ["serve"]
