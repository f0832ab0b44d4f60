"""Every limit on input. docs/limits.md describes each one."""

# Owners' files
MAX_CELL_CHARACTERS = 10_000
MAX_LINE_CHARACTERS = 1_000_000
MAX_COLUMNS = 2_000
MAX_WORKBOOK_BYTES = 512 << 20
MAX_UNPACKED_BYTES = 2 << 30  # of a packed file that cannot be read as a stream
MAX_PARTY_FILES = 10_000
MAX_RESOURCE_BYTES = 64 << 20  # one line of FHIR, which may hold a photograph
MAX_SHEET_CELLS = 20_000_000
MAX_ROWS = 200_000_000

# Studies
MAX_STUDY_BYTES = 1 << 20
MAX_FIELDS = 24
MIN_SEGMENT_BITS = 32
MAX_SEGMENT_BITS = 16_384
MAX_RECORD_BITS = 65_536
MAX_HASHES = 1_000
MAX_XOR = 16
MAX_ANCHORS = 128
MAX_FILTER_FILL = 0.9  # the mean share of ones; a few points fuller, F1 collapses
MAX_ROWS_OVER_EXPECTED = 1.25  # times an anchored study's expected rows, in one party's file
MAX_STANDING_GROWTH = 4  # the same in a standing project
MIN_EXPECTED_ROWS = 1_000  # a study that expects fewer is held to this
MAX_INNER_BITS = 65_536  # a Bloom filter before it is sampled, diffused or folded

# Key pairs, sealed secrets and clkhash secrets
MAX_KEY_FILE_BYTES = 1 << 16

# Linkage
MAX_PARTIES = 32
MAX_SPARK_WAIT_SECONDS = 300  # for a cluster's first executor

# Encoded files and the wire
MAX_MESSAGE_BYTES = 1 << 20
MAX_VARIANTS = 8  # the records that an owner sends for one person
MIN_UNSATURATED_BITS = 256  # a shorter filter can be all ones by chance
MAX_RESIDENT_BYTES = 4 << 30  # more records than this are mapped from a file

# Plaintext integration
MAX_ALL_PAIRS_ROWS = 50_000
MAX_BLOCKED_PAIRS = 50_000_000_000
MAX_TRAINING_ROWS = 20_000
MAX_PICTURE_ROWS = 500

# Invented populations
MAX_INVENTED_ROWS = 100_000_000

# The service. `linker serve` can change the first four.
MAX_UPLOAD_ROWS = 50_000_000
MAX_PARTY_STREAMS = 8
MAX_PARTY_CALLS_PER_SECOND = 20
MAX_STALL_SECONDS = 60
MAX_OPEN_STREAMS = 1_024
MAX_JOB_ATTEMPTS = 3
MAX_INVITE_BYTES = 1 << 20

# Attacks
MAX_ATTACKED_ROWS = 5_000_000
