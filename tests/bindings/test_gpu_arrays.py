"""CuPy's and PyTorch's arrays stay on the GPU, in the right order with those libraries' work."""

import contextlib
from dataclasses import dataclass
from typing import Any

import headrace
import numpy as np
import pytest
from headrace import streams

VIDEO = {"method": "bwdif", "field_order": "tff", "content": "video"}
random = np.random.default_rng(0)


@dataclass
class Library:
    kind: type
    upload: Any
    download: Any
    side_stream: Any
    dawdle: Any  # keeps the current stream busy


def with_cupy():
    cupy = pytest.importorskip("cupy")
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin() {'
        " for (long long end = clock64() + 200000000; clock64() < end;) {} }",
        "spin",
    )
    return Library(
        cupy.ndarray,
        cupy.asarray,
        cupy.asnumpy,
        lambda: cupy.cuda.Stream(non_blocking=True),
        lambda: spin((1,), (1,), ()),
    )


def with_torch():
    torch = pytest.importorskip("torch")
    return Library(
        torch.Tensor,
        lambda array: torch.from_numpy(array).cuda(),
        lambda tensor: tensor.cpu().numpy(),
        lambda: torch.cuda.stream(torch.cuda.Stream()),
        lambda: torch.cuda._sleep(200_000_000),
    )


@pytest.fixture(params=[with_cupy, with_torch])
def gpu(request):
    if not any(device.backend == "cuda" for device in headrace.devices()):
        pytest.skip("needs an NVIDIA GPU")
    return request.param()


def fetched(gpu, result):
    assert isinstance(result, gpu.kind)
    assert result.__dlpack_device__()[0] == 2
    return gpu.download(result)


@pytest.mark.parametrize("options", [VIDEO, {}])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[::2, 1:, 3:], np.s_[:, ::2, ::3]])
def test_deinterlacing(gpu, part, options):
    frames = random.integers(0, 256, (150, 66, 99), np.uint8)
    result = headrace.deinterlace(gpu.upload(frames)[part], **options)
    expected = headrace.deinterlace(frames[part], backend="cpu", **options)
    np.testing.assert_array_equal(fetched(gpu, result), expected)


def test_rgb_and_planes(gpu):
    rgb = random.integers(0, 256, (5, 16, 24, 3), np.uint8)
    result = headrace.deinterlace(gpu.upload(rgb), **VIDEO)
    np.testing.assert_array_equal(fetched(gpu, result), headrace.deinterlace(rgb, **VIDEO))
    planes = headrace.deinterlace(tuple(gpu.upload(rgb)[..., i] for i in range(3)), **VIDEO)
    np.testing.assert_array_equal(fetched(gpu, planes[2]), fetched(gpu, result)[..., 2])


def test_backward_strides(gpu):
    cupy = pytest.importorskip("cupy")
    frames = random.normal(size=(9, 7, 5))
    result = headrace.apply(cupy.asarray(frames)[::-1, ::-1, ::-1], expr="in(x,y)")
    np.testing.assert_array_equal(result.get(), frames[::-1, ::-1, ::-1])


def test_the_other_jobs(gpu):
    frames, table = random.normal(size=(99, 20, 30)), random.uniform(0, 19, (2, 8, 9))
    result = headrace.remap(gpu.upload(frames), map=gpu.upload(table))
    np.testing.assert_array_equal(fetched(gpu, result), headrace.remap(frames, map=table))

    sound = headrace.beam_simulate(1, 16000, array="respeaker", direction=(90, 0))
    beam = headrace.beam_steer(gpu.upload(sound), 16000, array="respeaker", azimuth=90)
    expected = headrace.beam_steer(sound, 16000, array="respeaker", azimuth=90)
    np.testing.assert_allclose(fetched(gpu, beam), expected, atol=1e-5)
    # The stream starts on the CPU, and goes where its sound is.
    with headrace.streams.beam_steer(4, 16000, array="respeaker", azimuth=0) as stream:
        stream.steer(90)
        assert stream.backend == "cpu"
        steered = stream.process(gpu.upload(sound), finish=True)
        assert stream.backend == "cuda"
    assert abs(steered - beam).max() < 1e-5
    found = headrace.beam_locate(gpu.upload(sound), 16000, array="respeaker")
    assert round(found[0]["azimuth_deg"]) == 90

    video = random.integers(100, 104, (60, 96, 128), np.uint8)
    for i in range(30, 60):
        video[i, 30:60, 3 * i - 80 : 3 * i - 60] = 220
    seen, expected = (headrace.motion(one, masks=True) for one in (gpu.upload(video), video))
    assert seen.events == expected.events != []
    np.testing.assert_array_equal(fetched(gpu, seen.masks), expected.masks)

    fields = headrace.smoke(5, size=(16, 16), out=gpu.upload(np.zeros((5, 16, 16), "f4")))
    np.testing.assert_array_equal(fetched(gpu, fields), headrace.smoke(5, size=(16, 16)))


@pytest.mark.parametrize("on_the_side", [False, True])
def test_it_waits_for_the_producer_and_is_done_before_the_consumer(gpu, on_the_side):
    frames = gpu.upload(np.zeros((4, 256, 256), "f4"))
    with (
        streams.apply((256, 256), "f4", expr="in(x,y) + 1", backend="cuda") as stream,
        gpu.side_stream() if on_the_side else contextlib.nullcontext(),
    ):
        for turn in range(3):
            gpu.dawdle()
            frames += 10
            stream.push(frames)
            frames -= 5
            assert (fetched(gpu, stream.pull() * 2) == 2 * (5 * turn + 11)).all()


def test_results_that_wait_stay_right(gpu):
    frames = random.normal(size=(500, 16, 16)).astype("f4")
    with streams.apply((16, 16), "f4", expr="in(x,y)", backend="cuda") as stream:
        stream.push(frames[:250])
        stream.push(gpu.upload(frames[250:]))
        np.testing.assert_array_equal(fetched(gpu, stream.pull()), frames)


def test_another_back_end_refuses_them(gpu):
    with pytest.raises(headrace.UsageError, match="in CUDA memory"):
        headrace.apply(gpu.upload(np.zeros((1, 2, 2), "f4")), expr="1", backend="cpu")


def test_statistics_are_taken_where_the_frames_lie(gpu):
    frames = random.normal(size=(40, 33, 65))
    mean = headrace.reduce(gpu.upload(frames))
    np.testing.assert_array_equal(fetched(gpu, mean), frames.mean(axis=0))
    assert headrace.measure(gpu.upload(frames)).tobytes() == headrace.measure(frames).tobytes()
