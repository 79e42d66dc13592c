# A swarm with one peer in each container. docs/testbed.md is its manual.
#
#   docker compose up --build --wait
#   curl http://127.0.0.1:7471/v1/recommendations

x-container: &container
  image: swarmix-testbed
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-peer: &peer
  <<: *container
  pull_policy: never # seed builds it
  command: [python, -m, bootstrap.testbed, peer, "http://seed:7472"]
  environment:
    SWARMIX_NO_AUTH: "true" # the ratings are public data
    SWARMIX_INTERVAL: ${SWARMIX_INTERVAL:-2}
    # Few, because if most of a small swarm votes, every list is a popularity list.
    SWARMIX_NEIGHBORS: ${SWARMIX_NEIGHBORS:-6}
    SWARMIX_CACHE: ${SWARMIX_CACHE:-}
    SWARMIX_PROTOCOL: ${SWARMIX_PROTOCOL:-default}
  mem_limit: 256m
  restart: on-failure
  depends_on:
    seed:
      condition: service_healthy

services:
  # Founds the swarm, and is the only container that sees the whole data set.
  seed:
    <<: *container
    build: .
    command: [python, -m, bootstrap.testbed, seed, "${SWARMIX_DATA:-sample}"]
    working_dir: /datasets
    volumes:
      - ${SWARMIX_DATASETS:-datasets}:/datasets:ro
      - downloads:/home/swarmix/.cache

  # The data set's first user, on a fixed port.
  first:
    <<: *peer
    hostname: first
    ports: ["127.0.0.1:${SWARMIX_PORT:-7471}:7471"]

  peer:
    <<: *peer
    ports: ["127.0.0.1::7471"]
    deploy:
      replicas: 24

volumes:
  datasets: # empty: it stands in for SWARMIX_DATASETS
  downloads:
