"""Sounds of any rate, depth and length become the spectrogram that their format describes."""

from pathlib import Path

import numpy as np
import pytest

from layerloom.core.data.errors import DataError
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.media.loading import load_sounds
from layerloom.core.data.media.mel import band_edges, log_mel, mel_filters
from layerloom.core.data.media.sound_codec import format_for
from layerloom.core.data.media.sounds import clip_of, resampled, sound_in
from support.media_files import read_media, save_sound, tone

FORMAT = SoundFormat()


def test_log_mel_agrees_with_torch_stft_and_the_htk_scale():
    torch = pytest.importorskip("torch")
    clips = np.random.default_rng(0).normal(0, 0.1, (2, 16000))
    window = torch.nn.functional.pad(torch.hann_window(400, dtype=torch.float64), (0, 112))
    padded = torch.nn.functional.pad(torch.tensor(clips), (0, 112))
    power = torch.stft(padded, 512, 160, window=window, center=False, return_complex=True).abs().numpy() ** 2
    mels = np.linspace(*(2595 * np.log10(1 + hertz / 700) for hertz in (20, 8000)), 42)
    edges = 700 * (10 ** (mels / 2595) - 1)
    filters = np.array([np.interp(np.arange(257) * 31.25, edges[b : b + 3], [0, 1, 0]) for b in range(40)])
    np.testing.assert_allclose(log_mel(clips, FORMAT), np.log(filters @ power + 1e-6)[:, None], atol=1e-5)


@pytest.mark.parametrize("band", [5, 20, 38])
def test_a_tone_lights_its_band_with_the_power_that_parseval_gives(band):
    spectrogram = log_mel(tone(band_edges(FORMAT)[band + 1]), FORMAT)[0]
    assert set(spectrogram.argmax(0)) == {band}
    np.testing.assert_allclose(np.exp(spectrogram).sum(0), 512 / 2 * 0.5**2 / 2 * 400 * 3 / 8, rtol=0.01)


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 44101, 48000, 192000])
def test_resampling_keeps_a_tone_and_removes_what_would_alias(rate):
    too_high = tone(10000, rate) if rate > 20000 else 0
    result = resampled(tone(3000, rate) + too_high, rate, 16000)
    np.testing.assert_allclose(result[800:-800], tone(3000)[800:-800], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 16000, 1, "PCM_U8"),
        ("a.wav", 8000, 1, "ULAW"),
        ("a.wav", 44100, 2, "PCM_16"),
        ("a.WAV", 96000, 6, "PCM_24"),
        ("a.wav", 48000, 1, "PCM_32"),
        ("a.wav", 22050, 2, "FLOAT"),
        ("a.wav", 16000, 1, "IMA_ADPCM"),
        ("a.flac", 32000, 1, None),
        ("a.aiff", 16000, 1, None),
        ("a.ogg", 44100, 2, None),
        ("a.mp3", 44100, 1, None),
    ],
)
def test_the_same_tone_from_any_recorder_looks_the_same(tmp_path, name, rate, channels, subtype):
    path = save_sound(tmp_path / name, np.tile(tone(1000, rate)[:, None], channels), rate, subtype)
    sample, expected = read_media(path, FORMAT)[0][0, :, 5:-5], log_mel(tone(1000), FORMAT)[0, :, 5:-5]
    np.testing.assert_allclose(sample[expected > 3], expected[expected > 3], atol=0.15)


def test_a_short_sound_ends_in_silence_and_a_long_one_gives_its_loudest_stretch():
    word = tone(500, seconds=0.3)
    np.testing.assert_allclose(clip_of(word, 16000, FORMAT), np.pad(word, (0, 11200)), atol=1e-7)
    heard = np.flatnonzero(clip_of(np.pad(word, (70000, 30000)), 16000, FORMAT))
    assert abs(heard.mean() - 8000) < 200
    assert np.ptp(heard) > 4790


def test_the_format_suits_most_files_and_the_others_are_named(tmp_path):
    paths = [save_sound(tmp_path / f"{n}.wav", tone(400 + n, 22050, 0.45), 22050) for n in range(20)]
    paths += [save_sound(tmp_path / "long.wav", tone(400, 48000, 3), 48000)]
    paths += [save_sound(tmp_path / "phone.wav", tone(400, 8000, 0.4, level=0), 8000)]
    media = load_sounds(paths)
    assert (media.format.rate, media.format.seconds, media.found[0]) == (22050, 0.5, ("22,050 Hz, mono", 20))
    assert media.array.shape == (22, *media.format.shape)
    told = [(Path(problem.where).name, problem.message.split()[0]) for problem in media.problems]
    assert told == [("phone.wav", "Nothing"), ("long.wav", "Longer"), ("phone.wav", "Recorded")]
    assert load_sounds(paths, seconds=2).format.length == 44100


@pytest.mark.parametrize("rate", [100, 1000, 8000, 16000, 24000, 44100, 384000, 1_000_000])
@pytest.mark.parametrize("seconds", [0.001, 1, 30, 3600])
def test_every_chosen_format_has_no_empty_band_and_a_modest_size(rate, seconds):
    format = format_for(rate, seconds)
    assert mel_filters(format).max(1).min() > 0.2
    assert 16 <= format.frames <= 256


def test_a_recording_that_was_broken_off_is_used_and_named(tmp_path):
    path = Path(save_sound(tmp_path / "a.wav", tone(500)))
    data = path.read_bytes()
    path.write_bytes(data[:16044])
    assert read_media(path, FORMAT)[1] == ("The file is cut short. What there is of the sound is used.",)
    # Headers as a flat battery leaves them, and as a program that writes to a pipe does.
    for whole, sound in ((0, 0), (36, 0), (0xFFFFFFFF, 0xFFFFFFFF), (0x7FFFF024, 0x7FFFF000)):
        read = sound_in(b"RIFF" + whole.to_bytes(4, "little") + data[8:40] + sound.to_bytes(4, "little") + data[44:])
        assert (len(read.samples), read.cut_short) == (16000, False)


def test_unusable_sounds_are_named_with_their_cause(tmp_path):
    (tmp_path / "text.wav").write_text("not a sound")
    (tmp_path / "memo.wav").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(99))
    save_sound(tmp_path / "empty.wav", np.zeros(0))
    save_sound(tmp_path / "nan.wav", np.full(99, np.nan), subtype="FLOAT")
    for name, cause in {"text": "damaged", "memo": "M4A", "empty": "holds no sound", "nan": "NaN"}.items():
        with pytest.raises(DataError, match=rf"{name}\.wav: .*{cause}"):
            read_media(tmp_path / f"{name}.wav", FORMAT)
