# The main job on invented people: a linker and three owners, each in its own container.
#
#   docker compose --file deploy/compose.yaml run --build --rm score
#   docker compose --file deploy/compose.yaml down --volumes
name: bloomlink

x-confined: &confined
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-step: &step
  <<: *confined
  entrypoint: [sh, -euc]
  healthcheck:
    disable: true

x-owner: &owner
  <<: *step
  depends_on:
    project:
      condition: service_completed_successfully
  command:
    - |
      owner encode $$PARTY.csv --study /mnt/post/study.toml --secret secret.key --out $$PARTY.enc
      owner submit $$PARTY.enc --invite /mnt/post/$$PARTY.invite
      owner fetch --invite /mnt/post/$$PARTY.invite --ids $$PARTY.ids \
        --out $$PARTY.clusters.csv --timeout 600

services:
  linker:
    <<: *confined
    command: [linker, serve, --listen, "0.0.0.0:7443", --public-address, "linker:7443"]
    volumes: ["state:/var/lib/bloomlink"]
    healthcheck:
      test: [CMD, linker, health]
      interval: 5s
      timeout: 15s
      start_period: 30s

  # Stands for the owners' own files, and for their agreeing on a study and a secret.
  prepare:
    <<: *step
    network_mode: none
    working_dir: /tmp
    volumes: ["a:/mnt/a", "b:/mnt/b", "c:/mnt/c", "post:/mnt/post", "truth:/work"]
    command:
      - |
        bloomlink synth --parties 3 --rows 5000 --out .
        owner describe b.csv --out b.profile
        owner describe c.csv --out c.profile
        owner init a.csv b.profile c.profile --out /mnt/post/study.toml
        owner secret new --out secret.key
        for party in a b c; do cp -p $$party.csv secret.key /mnt/$$party; done
        cp truth.csv /work

  # The operator.
  project:
    <<: *step
    network_mode: none
    depends_on:
      linker:
        condition: service_healthy
      prepare:
        condition: service_completed_successfully
    volumes: ["state:/var/lib/bloomlink", "post:/mnt/post"]
    command:
      - |
        linker project create trial --study /mnt/post/study.toml \
          --party a --party b --party c --invites /mnt/post

  owner-a:
    <<: *owner
    environment: {PARTY: a}
    volumes: ["a:/work", "post:/mnt/post:ro"]

  owner-b:
    <<: *owner
    environment: {PARTY: b}
    volumes: ["b:/work", "post:/mnt/post:ro"]

  owner-c:
    <<: *owner
    environment: {PARTY: c}
    volumes: ["c:/work", "post:/mnt/post:ro"]

  score:
    <<: *step
    network_mode: none
    depends_on:
      owner-a:
        condition: service_completed_successfully
      owner-b:
        condition: service_completed_successfully
      owner-c:
        condition: service_completed_successfully
    volumes: ["a:/mnt/a:ro", "b:/mnt/b:ro", "c:/mnt/c:ro", "truth:/work:ro"]
    command:
      - |
        bloomlink evaluate --truth truth.csv \
          /mnt/a/a.clusters.csv /mnt/b/b.clusters.csv /mnt/c/c.clusters.csv

networks:
  default:
    internal: true

volumes:
  state:
  a:
  b:
  c:
  post: # the study and the invites, which real parties would send each other
  truth:
