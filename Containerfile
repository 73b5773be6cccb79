FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN ./dev package

FROM debian:12-slim
COPY --from=build /src/build-package/packages/reckon_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/reckon_*.deb && rm -rf /tmp/* /var/lib/apt/lists/*
# It writes only to its data directory, so the root can be read-only.
USER 65532:65532
ENTRYPOINT ["reckon"]
