"""Surveying on all cores: each process takes a recording, or a part of a long one."""

import itertools
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from paralimr import ParalimrError, Surveyor, Transmission
from paralimr.cores import in_parallel
from paralimr.recordings import Recording
from paralimr.recordings.annotations import annotating
from paralimr.recordings.parts import MIN_PART_SAMPLES, parts_of, stitched
from paralimr_cli.survey_job import SurveyJob

FILE_COST_SAMPLES = 1 << 19
"""A short file has much to name for its length, and takes about as long as this many more."""

Answer = list[Transmission] | ParalimrError | OSError
_last_surveyor: list[Surveyor] = []
"""While it lives, the next shares its compiled graphs."""


def surveyed(
    jobs: list[SurveyJob], workers: int
) -> Iterator[Iterator[tuple[Recording, Transmission]]]:
    """For each job in turn, its transmissions. Going through them raises what is wrong with it."""
    plans = _plans(jobs, workers)
    tasks = [(job, part) for job, parts in zip(jobs, plans, strict=True) for part in parts]
    with closing(in_parallel(_answer, tasks, min(workers, len(tasks)))) as answers:
        for job, parts in zip(jobs, plans, strict=True):
            yield _gathered(job, parts, own := itertools.islice(answers, len(parts)))
            list(own)  # those after a part that failed


def _plans(jobs: list[SurveyJob], workers: int) -> list[list[range | None]]:
    """For each job, the parts that other processes take: None for the whole of it."""
    plans: list[list[range | None]] = [[] for _ in jobs]
    if workers == 1 or jobs[0].log:  # one process keeps a log's samples within their budget
        return plans
    sizes = dict[int, int]()
    for number, job in enumerate(jobs):
        with suppress(ParalimrError, OSError):  # it is reported when its turn comes
            if not (recording := job.opened()).is_pipe:
                count = recording.sample_count or Path(recording.name).stat().st_size
                sizes[number] = count + FILE_COST_SAMPLES
    total = sum(sizes.values())
    for number, size in sizes.items():
        job, parts = jobs[number], list[range]()
        if size > total / workers and not (job.plot or job.extract):
            recording = job.opened()
            # Annotating a file that SigMF cannot describe copies it, in one pass.
            if recording.data_file or not job.annotate:
                parts = parts_of(recording, round(workers * size / total))
        plans[number] += parts or (None,)
    is_worth_it = total > MIN_PART_SAMPLES and sum(map(len, plans)) > 1
    return plans if is_worth_it else [[] for _ in jobs]


def _gathered(
    job: SurveyJob, parts: list[range | None], answers: Iterator[Answer]
) -> Iterator[tuple[Recording, Transmission]]:
    recording = job.opened()
    for row in _rows(job, recording, parts, map(_raised, answers)):
        yield recording, row


def _rows(
    job: SurveyJob,
    recording: Recording,
    parts: list[range | None],
    found: Iterator[list[Transmission]],
) -> Iterator[Transmission]:
    if not parts:
        yield from job.transmissions(recording, _surveyor_for(job, recording))
    elif parts == [None]:
        yield from next(found)
    else:
        out = job.annotate
        outputs = annotating(recording, out, job.search(recording)) if out else None
        with outputs or nullcontext((recording, list[Transmission]())) as (_, marked):
            for row in stitched(list(filter(None, parts)), found, recording.sample_rate):
                marked += [row] if out else []
                yield row


def _raised(answer: Answer) -> list[Transmission]:
    if isinstance(answer, Exception):
        raise answer
    return answer


def _surveyor_for(job: SurveyJob, recording: Recording) -> Surveyor:
    _last_surveyor[:] = [job.surveyor(recording)]
    return _last_surveyor[0]


def _answer(job: SurveyJob, part: range | None) -> Answer:
    """In a worker. A fault is returned, as one that was raised would end the others' work."""
    job = replace(job, threads=1, annotate=None if part else job.annotate)
    try:
        surveyor = _surveyor_for(job, recording := job.opened())
        if part:
            surveyor.skip_to(part.start)
        return list(job.transmissions(recording.part(part) if part else recording, surveyor))
    except (ParalimrError, OSError) as error:
        return error
