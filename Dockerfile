FROM debian:bookworm-slim AS build
COPY . /source
WORKDIR /source
RUN scripts/install-packages && apt-get install --yes file \
 && cmake -S . -B /build -G Ninja -DTABWRIGHT_TESTS=OFF && cmake --build /build --target package

FROM debian:bookworm-slim
LABEL org.opencontainers.image.licenses=MIT org.opencontainers.image.authors="The tabwright authors"
COPY --from=build /build/tabwright_*.deb /tmp/
RUN apt-get update \
 && apt-get install --yes --no-install-recommends /tmp/tabwright_*.deb chromium-headless-shell fonts-liberation poppler-utils \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/* && useradd --create-home tabwright
USER tabwright
WORKDIR /home/tabwright
ENTRYPOINT ["tabwright"]
