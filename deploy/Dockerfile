# From the repository's root: docker build -f deploy/Dockerfile -t clarigate .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --bin clarigate \
    && mkdir -p /out/data \
    && cp target/release/clarigate /out/clarigate

# It has the C library and the CA roots, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/clarigate /usr/local/bin/clarigate
COPY --from=build --chown=65532:65532 /out/data /var/lib/clarigate
USER 65532:65532
ENV CLARIGATE_LISTEN=0.0.0.0:8787 \
    CLARIGATE_DATA_DIR=/var/lib/clarigate \
    CLARIGATE_LOG_FORMAT=json
EXPOSE 8787 8788
ENTRYPOINT ["/usr/local/bin/clarigate"]
CMD ["serve"]
