# A relay, for Docker Compose. From the repository's root: docker compose -f deploy/relay.yaml up -d
services:
  relay:
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [relay]
    # Docker's port forwarding may hide the senders' addresses, by which the quotas count.
    network_mode: host
    restart: unless-stopped
    read_only: true
    healthcheck:
      test: [CMD, panzer, relay, --check, "127.0.0.1"]
      interval: 10s
