# Linted, but not built or run with a Docker engine.
FROM debian:12-slim AS build
COPY . /src
RUN /src/scripts/package

FROM debian:12-slim
COPY --from=build /src/build/release/mayfly_*.deb /tmp/
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates /tmp/mayfly_*.deb \
  && rm -rf /tmp/mayfly_*.deb /var/lib/apt/lists/*

USER mayfly
WORKDIR /var/lib/mayfly
ENV MAYFLY_BIND=0.0.0.0
VOLUME /var/lib/mayfly
EXPOSE 6480 6481
ENTRYPOINT ["mayfly"]
CMD ["serve"]
