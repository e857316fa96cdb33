# Finds a server for one match of up to 8 players. The answer has its address and port.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    # One that is in use and has space, or else an empty one.
    - gameServerState: Allocated
      matchLabels:
        agones.dev/fleet: panzer
      matchExpressions:
        - { key: outdated, operator: DoesNotExist }
      counters:
        rooms: { minAvailable: 1 }
        players: { minAvailable: 8 }
    - gameServerState: Ready
      matchLabels:
        agones.dev/fleet: panzer
  priorities:
    - { type: Counter, key: rooms, order: Ascending } # The least space first.
  # Holds the space until the players arrive, and the server reports its true counts.
  counters:
    rooms: { action: Increment, amount: 1 }
    players: { action: Increment, amount: 8 }
