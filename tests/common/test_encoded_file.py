import io
import os
import random
import subprocess
import sys

import numpy as np
import pytest

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import (
    Batch,
    Upload,
    new_header,
    open_encoded,
    write_encoded,
)
from bloomlink_common.formats.frames import RESULT, UPLOAD
from bloomlink_common.formats.result_file import Result, parse_result, result_frames
from bloomlink_common.formats.upload_rules import Validator
from bloomlink_common.v1.streams_pb2 import UploadBatch, UploadFrame
from tests.linkers import clk_study, encoding, random_handles

FUZZ_ROUNDS = int(os.environ.get("BLOOMLINK_FUZZ_ROUNDS", 2_000))


def encoded(words, bits, handles=None, step=2):
    handles = random_handles(len(words)) if handles is None else handles
    header = new_header(clk_study(bits), key_check=b"key", probe_digest=b"probe", rows=len(words))
    spans = [slice(start, start + step) for start in range(0, len(words), step)]
    file = io.BytesIO()
    write_encoded(file, header, [Batch(handles[span], words[span]) for span in spans])
    return file.getvalue()


def read(frames):
    """All that a linker would learn from the stream."""
    upload = Upload(frames, "x.enc")
    rows = [np.hstack([batch.handles, batch.words.view(np.uint8)]) for batch in upload.batches()]
    return upload.header, np.vstack(rows).tobytes()


def frames_of(content):
    return UPLOAD.read(io.BytesIO(content), "x.enc")


SMALL = encoded(
    np.arange(25, dtype=np.uint64).reshape(5, 5), 300, np.arange(80, dtype=np.uint8).reshape(5, 16)
)


def test_a_large_batch_is_split_into_messages_within_the_limit_and_read_back(tmp_path):
    made = encoding(tmp_path / "a.enc", 0, rows=20_000)
    sizes = [frame.ByteSize() for frame in made.frames()]
    assert sum(sizes) > 2 * limits.MAX_MESSAGE_BYTES and max(sizes) < limits.MAX_MESSAGE_BYTES
    with open_encoded(made.path) as upload:
        batches = list(upload.batches())
    assert np.array_equal(np.vstack([batch.words for batch in batches]), made.words)
    assert np.array_equal(np.vstack([batch.handles for batch in batches]), made.handles)


def test_version_one_keeps_its_digest():
    assert list(frames_of(SMALL))[-1].closing.sha256.hex()[:16] == "cfd4530a63f0fb86"


def test_a_file_cut_at_any_byte_is_refused():
    for length in range(len(SMALL)):
        with pytest.raises(BloomlinkError, match=r"x\.enc is (truncated|not an encoded file)"):
            read(frames_of(SMALL[:length]))


def test_two_files_joined_are_refused():
    with pytest.raises(BloomlinkError, match="after its closing"):
        read([*frames_of(SMALL), *frames_of(SMALL)])


def test_a_later_format_asks_for_the_same_release():
    frames = list(frames_of(SMALL))
    frames[0].header.format = 3
    with pytest.raises(BloomlinkError, match="format version 3"):
        read(frames)


@pytest.mark.parametrize(
    ("bits", "row", "fault"),
    [
        (300, [1, 1, 1, 1], "wrong length"),
        (300, [1, 1, 1, 1, 1 << 44], "past its end"),
        (300, [2**64 - 1] * 4 + [2**44 - 1], "all ones"),
        (256, [2**64 - 1] * 4, "all ones"),
    ],
)
def test_a_malformed_filter_is_refused(bits, row, fault):
    header = new_header(clk_study(bits), key_check=b"key", probe_digest=b"probe", rows=1)
    batch = UploadBatch(handles=bytes(16), words=np.array(row, "<u8").tobytes())
    with pytest.raises(BloomlinkError, match=fault):
        Validator(header, "x.enc").batch(batch)


@pytest.mark.parametrize(
    ("bits", "row"), [(64, [2**64 - 1]), (300, [2**64 - 1] * 4 + [2**43]), (300, [0] * 5)]
)
def test_a_short_full_filter_a_dense_one_and_an_absent_one_pass(bits, row):
    words = np.array([row], np.uint64)
    assert read(frames_of(encoded(words, bits)))[1][16:] == words.tobytes()


def test_a_handle_repeated_in_another_batch_is_refused_and_a_shared_half_is_not():
    words, handles = np.ones((5, 1), np.uint64), random_handles(5).copy()
    handles[4, :8] = handles[0, :8]
    encoded(words, 64, handles)
    handles[4] = handles[0]
    with pytest.raises(BloomlinkError, match="same handle"):
        encoded(words, 64, handles)


def mutated_bytes(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at, other, length = rng.randint(0, len(content)), rng.randrange(400), rng.randint(0, 9)
        patch = rng.choice([rng.randbytes(length), b"\xff" * length, content[other:][:length]])
        content[at : at + rng.choice([length, length, 0, 1, 60])] = patch
    return bytes(content)


def mutated_frames(rng):
    """Valid protobuf that says wrong things, which byte mutations seldom reach."""
    frames = list(frames_of(SMALL))
    frame = rng.choice(frames)
    part = getattr(frame, frame.WhichOneof("part"))
    field = rng.choice(part.DESCRIPTOR.fields)
    number = rng.choice([0, 1, 4, 5, 6, 31, 64, 257, 320, 1024, 1025, 2**31, 2**32 - 1])
    if field.message_type:
        part = getattr(part, field.name)
        field = rng.choice(part.DESCRIPTOR.fields)
    if field.is_repeated:
        getattr(part, field.name)[rng.randint(0, 1) :] = [number] * rng.choice([0, 1, 5, 2_000])
    elif field.type == field.TYPE_BYTES:
        setattr(part, field.name, rng.randbytes(rng.choice([0, 1, 16, 32, 40, 80, 81])))
    else:
        setattr(part, field.name, bool(number) if field.type == field.TYPE_BOOL else number)
    if rng.random() < 0.3:
        at = rng.randrange(len(frames))
        frames[at : at + rng.randint(0, 1)] = rng.choice([[], [UploadFrame()], [frame]])
    return frames


def test_a_fuzzed_encoded_file_is_refused_or_reads_as_the_original():
    rng, original, refused = random.Random(1), read(frames_of(SMALL)), 0
    for _ in range(FUZZ_ROUNDS):
        for frames in (frames_of(mutated_bytes(rng, SMALL)), mutated_frames(rng)):
            try:
                assert read(frames) == original
            except BloomlinkError:
                refused += 1
    assert refused > 1.5 * FUZZ_ROUNDS


def test_a_fuzzed_result_file_is_refused_or_reads_as_the_original():
    result, file = Result(3, random_handles(9), random_handles(9)), io.BytesIO()
    RESULT.write(file, result_frames(result))
    rng, refused = random.Random(2), 0
    for content in [file.getvalue()] + [
        mutated_bytes(rng, file.getvalue()) for _ in range(FUZZ_ROUNDS)
    ]:
        try:
            found = parse_result(RESULT.read(io.BytesIO(content), "x"), "x")
        except BloomlinkError:
            refused += 1
            assert content != file.getvalue()
        else:
            assert list(result_frames(found)) == list(result_frames(result))
    assert refused > 0.8 * FUZZ_ROUNDS


def test_reading_files_does_not_import_grpc():
    imports = "import sys, bloomlink_linker.engines.embedded.files, bloomlink_linker.cli"
    subprocess.run(
        [sys.executable, "-c", f"{imports}; assert 'grpc' not in sys.modules"], check=True
    )
