FROM python:3.14-slim

WORKDIR /opt/swarmix
COPY pyproject.toml constraints.txt ./
# Only `swarmix reproduce` draws, and nothing here runs the libraries' own tests.
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
      | grep -v '^matplotlib' > requirements.txt \
 && pip install --no-cache-dir --no-compile -c constraints.txt -r requirements.txt \
 && libraries=$(python -c "import sysconfig; print(sysconfig.get_path('platlib'))") \
 && find "$libraries" -type d -name tests -prune -exec rm -r {} + \
 && python -m compileall -q -j 0 -x /scipy/ "$libraries" "$(python -c "import os; print(os.path.dirname(os.__file__))")"

COPY README.md ./
COPY peer peer
COPY bootstrap bootstrap
RUN pip install --no-cache-dir --no-deps . \
 && rm -r /opt/swarmix/* \
 && useradd --uid 7470 --create-home swarmix \
 && install -d -o swarmix /data /home/swarmix/.cache

USER 7470
WORKDIR /data
VOLUME /data
ENV SWARMIX_DIR=/data/peer SWARMIX_LISTEN=0.0.0.0:7470 SWARMIX_API=0.0.0.0:7471 \
    OPENBLAS_NUM_THREADS=1 PYTHONSAFEPATH=1 PYTHONUNBUFFERED=1
EXPOSE 7470 7471
# In bash, because starting Python for each check would cost more than the gossip does.
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
  CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/7471 && printf 'GET /healthz HTTP/1.0\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [ $status = 200 ]"]
CMD ["swarmix", "run"]
