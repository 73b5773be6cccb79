FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN ./dev build reckon manual && cpack --config build/CPackConfig.cmake -B /packages -D CPACK_COMPONENTS_ALL=runtime

FROM debian:12-slim
COPY --from=build /packages/reckon_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/reckon_*.deb && rm -rf /tmp/* /var/lib/apt/lists/*
# It writes only to its data directory, so the root can be read-only.
USER 65532:65532
ENTRYPOINT ["reckon"]
