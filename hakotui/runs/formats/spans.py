"""Where a record is in its file, as one number: a pair would cost 9 MB more per 100,000 turns."""

Span = int
_LENGTHS = 1 << 32


def span_of(offset: int, length: int) -> Span:
    return offset * _LENGTHS + length


def offset_and_length(span: Span) -> tuple[int, int]:
    return divmod(span, _LENGTHS)
