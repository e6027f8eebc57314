"""Limits on input, far above real use. Past them we refuse instead of running out of memory."""

from hakotui.base.messages import msg

MEBIBYTE = 1 << 20

MAX_RECORD_BYTES = 4 * MEBIBYTE  # one turn, one CSV row
MAX_DOCUMENT_BYTES = 64 * MEBIBYTE  # a file that is read whole
MAX_NESTING = 100
MAX_SHOWN_CHARACTERS = 20_000  # of one text on screen
MAX_NAME_CHARACTERS = 1_000  # an id, a speaker, a reason

RECORD_TOO_LARGE = msg("record is larger than {size} MiB", size=MAX_RECORD_BYTES // MEBIBYTE)
TOO_DEEP = msg("nested more than {limit} levels deep", limit=MAX_NESTING)
