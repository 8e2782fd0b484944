"""Remakes the synthetic speech that ships. It needs the program espeak-ng."""

import io
import subprocess
from pathlib import Path

import numpy as np
import soundfile

from layerloom.core.data.media.mel import log_mel
from layerloom.core.data.readers.samples import KEYWORD_SOUND as SOUND

DESTINATION = Path(__file__).resolve().parents[1] / "resources" / "samples" / "keywords.npz"
WORDS = ("go", "left", "no", "noise", "other", "stop", "yes")
# What each voice says. "other" is any of OTHER_WORDS.
TURNS = (*WORDS * 4, *["other"] * 4)
OTHER_WORDS = """bed bird cat dog down eight five four happy hello house light music nine off on one open play
    right seven six start table three tree two up water window zero"""
VOICES = """Alex Alicia Andrea Andy Annie Denis Diogo Gene Henrique Hugo Jacky Lee Marco Mario Michael Mike Nguyen
    Storm adam anika announcer antonio aunty belinda benjamin boris caleb croak david ed edward f1 f2 f3 f4 f5 grandma
    grandpa gustave iven john kaukovalta klatt klatt2 klatt3 klatt4 linda m1 m2 m3 m4 m5 m6 m7 m8 marcelo max michel
    miguel norbert pablo paul pedro quincy rob robert sandro shelby steph travis"""
ACCENTS = ("en-gb", "en-us", "en-gb-scotland", "en-gb-x-rp", "en-gb-x-gbclan", "en-029", "en-us-nyc")
TESTED_VOICE = 5  # every fifth
STEP = 0.5  # of the natural logarithm of power: about 2 dB


def speak(word: str, voice: str, random: np.random.Generator) -> np.ndarray:
    """At the sample's rate, with a peak of 1 and no silence around it."""
    speed, pitch = random.integers(110, 220), random.integers(25, 76)
    command = ["espeak-ng", "--stdout", "-v", f"{random.choice(ACCENTS)}+{voice}", "-s", str(speed), "-p", str(pitch)]
    wav = subprocess.run([*command, word + random.choice(list(".?!"))], capture_output=True, check=True).stdout
    samples, rate = soundfile.read(io.BytesIO(wav))
    samples = np.fft.irfft(np.fft.rfft(samples), round(len(samples) * SOUND.rate / rate))
    samples /= np.abs(samples).max()
    heard = np.flatnonzero(np.abs(samples) > 0.01)
    return samples[heard[0] : heard[-1]][: SOUND.length]


def noise(random: np.random.Generator, quietest: float) -> np.ndarray:
    """Anything from white to brown, up to a noisy room's level. `quietest` is a power of ten."""
    spectrum = np.fft.rfft(random.normal(size=SOUND.length))
    samples = np.fft.irfft(spectrum / (50 + np.arange(len(spectrum))) ** random.uniform(0, 1))
    return samples / samples.std() * 10 ** random.uniform(quietest, -1.7)


def clip(word: str, voice: str, random: np.random.Generator) -> np.ndarray:
    # Clips of silence alone would be copies of each other.
    samples = noise(random, -3 if word == "noise" else -4)
    if word != "noise":
        speech = speak(random.choice(OTHER_WORDS.split()) if word == "other" else word, voice, random)
        # A short file is padded at its end, so a word that starts at once must be common.
        start = random.integers(SOUND.length - len(speech) + 1) if random.random() > 0.25 else 0
        samples[start : start + len(speech)] += speech * 10 ** random.uniform(-1, -0.05)
    return samples


def main() -> None:
    random, names = np.random.default_rng(0), VOICES.split()
    spectrograms = np.stack([log_mel(clip(word, name, random), SOUND) for name in names for word in TURNS])
    voices, lowest = np.repeat(np.arange(len(names)), len(TURNS)), np.log(SOUND.floor)
    np.savez_compressed(
        DESTINATION,
        allow_pickle=False,
        levels=np.rint((spectrograms - lowest) / STEP).astype(np.uint8),
        step=STEP,
        lowest=lowest,
        labels=np.tile(np.array([WORDS.index(word) for word in TURNS], np.uint8), len(names)),
        words=WORDS,
        voices=voices.astype(np.int32),
        voice_names=names,
        tested=voices % TESTED_VOICE == 0,
    )


if __name__ == "__main__":
    main()
