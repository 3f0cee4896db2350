FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin peerage

# Its git is new enough, and tini reaps what git leaves behind.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /data peerage
COPY --from=build /source/target/release/peerage /usr/local/bin/peerage
USER 10001
ENV HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["tini", "--", "peerage"]
CMD ["serve", "--help"]
