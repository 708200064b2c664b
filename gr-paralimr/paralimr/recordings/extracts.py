"""Writing each transmission as a narrow SigMF recording of its own."""

import re
from pathlib import Path

from paralimr.atomic import require_writable, write_bytes
from paralimr.errors import ParalimrError
from paralimr.recordings.recording import Capture
from paralimr.recordings.sigmf_metadata import annotation_of, metadata_bytes, new_metadata
from paralimr.recordings.sigmf_reader import DATA, META
from paralimr.recordings.writer import SAMPLE_BYTES
from paralimr.transmission import Burst, Transmission


def extract_metadata(
    found: Transmission, rate: float, captures: list[Capture], count: int, offset: float = 0.0
) -> bytes:
    """Of `count` samples that hold one transmission, `offset` hertz from their centre."""
    metadata = new_metadata("cf32_le", rate, *captures)
    own = found._replace(sample_start=0, sample_count=count, frequency_offset=offset)
    metadata["annotations"].append(annotation_of(own))
    return metadata_bytes(metadata)


class Extracts:
    """They are named after the recording and the transmission's id. None is overwritten."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        folder.mkdir(parents=True, exist_ok=True)
        require_writable(folder / f"{name}-000000{META}")
        pattern = re.compile(rf"{re.escape(name)}-\d{{4,}}\.sigmf-(data|meta)")
        if taken := next((path for path in folder.iterdir() if pattern.fullmatch(path.name)), None):
            raise ParalimrError(f"{taken} already exists; choose another folder or remove it")
        self._captures: dict[int, list[tuple[float, Capture]]] = {}
        """Of each open transmission: one for each centre that it was followed to."""

    def write(self, burst: Burst) -> None:
        found, (rate, frequency, time) = burst.transmission, burst.settings
        base, is_first = f"{self._name}-{found.id:04}", found.id not in self._captures
        captures = self._captures.setdefault(found.id, [])
        with (self._folder / (base + DATA)).open("xb" if is_first else "ab") as file:
            if is_first or burst.centre != captures[-1][0]:
                captures.append(
                    (burst.centre, Capture(file.tell() // SAMPLE_BYTES, frequency, time))
                )
            file.write(burst.samples.tobytes())
            count = file.tell() // SAMPLE_BYTES
        # Written with every part, so that an interrupted survey leaves whole recordings.
        offset = (sum(found.band) / 2 - burst.centre) / burst.rate * rate
        metadata = extract_metadata(found, rate, [each for _, each in captures], count, offset)
        write_bytes(self._folder / (base + META), metadata)
        if found.state == "closed":
            del self._captures[found.id]
