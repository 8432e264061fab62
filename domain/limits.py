"""Every size that Enactor refuses to go past. `docs/limits.md` lists them for users."""

MIB = 1024 * 1024

DEFINITION_BYTES = 4 * MIB
NODES = 2_000
EDGES = 20_000

NESTING = 100
INTEGER_DIGITS = 1_000
ITEM_BYTES = 16 * MIB
ITEMS_PER_VISIT = 250_000
ANSWER_BYTES = 128 * MIB
EXECUTION_BYTES = 1024 * MIB

NAME_CHARACTERS = 200
MESSAGE_CHARACTERS = 2_000
ATTEMPTS = 1_000
CONCURRENCY = 1_000
DURATION_SECONDS = 3_650 * 86_400


def in_mib(size_bytes: int) -> str:
    return f"{size_bytes // MIB:,} MiB"
