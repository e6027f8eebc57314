"""The specification's matcher, kept to measure against."""

from rapidfuzz import fuzz, process

from hakotui.matcher.result import Candidate, Objects


def rank(query: str, objects: Objects) -> list[Candidate]:
    ranked = process.extract(query, objects.names, scorer=fuzz.ratio, limit=None)
    return [
        Candidate(name, round(score / 100, 6), "fuzzy", f"{score:.0f}% of the characters agree")
        for name, score, _ in ranked
        if score
    ]
