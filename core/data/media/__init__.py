"""Pictures and sounds: finding their files, decoding them, and keeping the result."""
