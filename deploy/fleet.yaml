# Servers for one game. docs/operations.md makes the ConfigMap and the Secrets that it mounts.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: panzer
spec:
  replicas: 2
  # After an upgrade, the servers that still have matches get this label, and so no new ones.
  allocationOverflow:
    labels: { outdated: "true" }
  template:
    spec:
      counters:
        rooms: { count: 0, capacity: 32 }
        players: { count: 0, capacity: 256 }
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 2809
          protocol: UDP
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      template:
        metadata:
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "2810"
        spec:
          terminationGracePeriodSeconds: 910 # A little longer than PANZER_DRAIN.
          containers:
            - name: panzer
              image: registry.example.com/panzer:0.2.0 # Yours, built from deploy/Dockerfile.
              args: [serve]
              env:
                - { name: PANZER_AGONES, value: "true" }
                - { name: PANZER_DRAIN, value: "900" }
                - { name: PANZER_SCHEMA, value: /etc/panzer/schema/game.h }
                - { name: PANZER_RULES, value: /etc/panzer/schema/rules.lua }
                - { name: PANZER_TOKEN_SECRET_FILE, value: /etc/panzer/tokens/secret }
                - { name: PANZER_KEY_FILE, value: /etc/panzer/identity/fleet.key }
                - { name: PANZER_REQUIRE_ENCRYPTION, value: "true" }
                - { name: PANZER_MAX_CLIENTS, value: "256" }
              resources:
                # No CPU limit: being throttled would stall ticks.
                requests: { cpu: 500m, memory: 128Mi }
                limits: { memory: 512Mi }
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: schema, mountPath: /etc/panzer/schema, readOnly: true }
                - { name: tokens, mountPath: /etc/panzer/tokens, readOnly: true }
                - { name: identity, mountPath: /etc/panzer/identity, readOnly: true }
          volumes:
            - name: schema
              configMap: { name: panzer-schema }
            - name: tokens
              secret: { secretName: panzer-tokens }
            - name: identity
              secret: { secretName: panzer-identity }
