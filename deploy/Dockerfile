# From the repository's root: docker build -f deploy/Dockerfile -t panzer .

FROM rust:1.95-slim-bookworm AS build
# LuaJIT, which runs the rules, is built with make.
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p panzer-cli

FROM debian:bookworm-slim
COPY --from=build /src/target/release/panzer /usr/local/bin/panzer
USER 65532:65532
# A container's loopback cannot be reached from outside it. Publish this port only to people who
# may see where every player is.
ENV PANZER_MONITOR=0.0.0.0:2810 PANZER_LOG_FORMAT=json
EXPOSE 2809/udp 2810/tcp 2811/udp
ENTRYPOINT ["panzer"]
CMD ["serve"]
